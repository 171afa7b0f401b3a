"""Products in 16-bit integers, of which an x86 processor does twice as many as of floats.

No sum can overflow. Each row of inputs is scaled to a Euclidean length of at most `_INPUT_LENGTH`, and each
output's weights to at most `_WEIGHT_LENGTH`. By Cauchy and Schwarz, any part of their sum of products is
then within the product of the two, which is under 2³¹.

Vectors of integers are carried as floats with the same bits.
"""

from collections.abc import Callable
from typing import Any

import torch
from llvmlite import ir
from torch import Tensor

from grainless.backends.fast.code import Code, Value
from grainless.backends.fast.compiler import Processor

_LARGEST = 32_700  # of 16 bits, with room for rounding
_INPUT_LENGTH = _LARGEST
_WEIGHT_LENGTH = 65_000
_TINY = 1e-30  # keeps the scale of zeros finite
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float's lowest bits

_PAIR_PRODUCTS = {16: ("+avx512bw", "llvm.x86.avx512.pmaddw.d.512"), 8: ("+avx2", "llvm.x86.avx2.pmadd.wd")}
"""By lanes, the processor's feature and the instruction. With VNNI, LLVM merges it with the sum."""

Places = Callable[[Value, int], Value]
"""Where the vector that begins with a channel lies, in a row."""


def is_supported(processor: Processor) -> bool:
    return processor.lanes in _PAIR_PRODUCTS and _PAIR_PRODUCTS[processor.lanes][0] in processor.features


def rounded_kernels(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """From N × inputs × outputs: words that each hold two inputs' weights, and each output's unit.

    `matrices` is used up, since fresh memory costs more than the arithmetic.
    """
    lengths, largest = matrices.square().sum(1).sqrt(), torch.maximum(matrices.amax(1), -matrices.amin(1))
    units = torch.maximum(lengths / _WEIGHT_LENGTH, largest / _LARGEST) + _TINY**0.5 / _LARGEST
    rounded = matrices.div_(units[:, None]).add_(_ROUNDER).view(torch.int32)
    even, odd = rounded[:, ::2], rounded[:, 1::2]
    return odd.bitwise_left_shift_(16).bitwise_or_(even.bitwise_and_(0xFFFF)), units


def _as(value: Value, bits: int) -> Any:
    return value.code.builder.bitcast(
        value.raw, ir.VectorType(ir.IntType(bits), value.raw.type.count * 32 // bits)
    )


def _carried(code: Code, raw: Any) -> Value:
    return Value(code, code.builder.bitcast(raw, code.vector))


def add_pair_products(total: Value, pair: Value, weights: Value) -> Value:
    code, sums = total.code, _as(total, 32)
    products = code.call(_PAIR_PRODUCTS[code.vector.count][1], sums.type, _as(pair, 16), _as(weights, 16))
    return _carried(code, code.builder.add(sums, products))


def as_floats(total: Value) -> Value:
    return Value(total.code, total.code.builder.sitofp(_as(total, 32), total.code.vector))


def _lane_sums(vectors: list[Value]) -> Value:
    """The sum over each vector's lanes, side by side. There are as many vectors as lanes."""
    code, lanes = vectors[0].code, len(vectors)

    def every_other(first: Value, second: Value, start: int) -> Value:
        order = ir.VectorType(ir.IntType(32), lanes)(list(range(start, 2 * lanes, 2)))
        return Value(code, code.builder.shuffle_vector(first.raw, second.raw, order))

    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [every_other(*pair, 0) + every_other(*pair, 1) for pair in pairs]
    return vectors[0]


def round_rows(count: int, inputs: Value, source: Places, target: Places, units: Value) -> None:
    """Write `count` rows of `inputs` floats as integers, and to `units` what 1 then stands for in each."""
    code, lanes = inputs.code, inputs.code.vector.count
    scales = code.local(count + lanes)
    for first in range(0, count, lanes):
        squares = code.zeros(min(lanes, count - first))
        with code.loop(inputs, step=lanes, sums=squares) as channel:
            for index in range(len(squares)):
                value = source(channel, first + index).load()
                squares[index] += value * value
        total = _lane_sums(squares + code.zeros(lanes - len(squares))) + _TINY
        length = Value(code, code.call(f"llvm.sqrt.v{lanes}f32", code.vector, total.raw))
        (units + first).store(length * (1 / _INPUT_LENGTH))
        (scales + first).store((code.zeros(1)[0] + _INPUT_LENGTH) / length)
    halves = ir.VectorType(ir.IntType(16), lanes)
    with code.loop(inputs, step=lanes) as channel:
        for row in range(count):
            scaled = source(channel, row).load() * (scales + row).load_one()
            target(channel, row).store(Value(code, code.builder.trunc(_as(scaled + _ROUNDER, 32), halves)))
