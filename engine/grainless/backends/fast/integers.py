"""Products in 16-bit integers, of which an x86 processor does twice as many as of floats.

No sum can overflow. Each cell's inputs are scaled to a Euclidean length of at most `_INPUT_LENGTH`, and each
output's weights to at most `_WEIGHT_LENGTH`. By Cauchy and Schwarz, any part of their sum of products is
then within the product of the two, which is under 2³¹.

Vectors of integers are carried as floats with the same bits.
"""

from typing import Any

import torch
from llvmlite import binding, ir
from torch import Tensor

from grainless.backends.fast.code import FLOAT, Code, Value

_LARGEST = 32_700  # of 16 bits, with room for rounding
_INPUT_LENGTH = _LARGEST
_WEIGHT_LENGTH = 65_000
_TINY = 1e-30  # keeps the scale of zeros finite
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float's lowest bits
_AT_ONCE = 8  # cells whose lengths are summed side by side

_PAIR_PRODUCTS = {16: ("avx512bw", "llvm.x86.avx512.pmaddw.d.512"), 8: ("avx2", "llvm.x86.avx2.pmadd.wd")}
"""By lanes, the processor's feature and the instruction. With VNNI, LLVM merges it with the sum."""


def is_supported(lanes: int) -> bool:
    return lanes in _PAIR_PRODUCTS and bool(binding.get_host_cpu_features().get(_PAIR_PRODUCTS[lanes][0]))


def rounded_kernels(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """From N × inputs × outputs: words that each hold two inputs' weights, and each output's unit."""
    lengths, largest = matrices.square().sum(1).sqrt(), matrices.abs().amax(1)
    units = torch.maximum(lengths / _WEIGHT_LENGTH, largest / _LARGEST) + _TINY**0.5 / _LARGEST
    even, odd = (matrices / units[:, None]).round_().int().unflatten(1, (-1, 2)).unbind(2)
    return (odd << 16).bitwise_or_(even & 0xFFFF), units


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


def _larger(first: Value, second: Value) -> Value:
    """Of values that are not negative. Compared by their bits, a NaN is the largest, and so stays visible."""
    code, bits = first.code, _as(first, 32)
    return _carried(code, code.call(f"llvm.umax.v{code.vector.count}i32", bits.type, bits, _as(second, 32)))


def _root_of_sum(value: Value) -> Value:
    """Over the lanes, in every lane."""
    code, lanes = value.code, value.code.vector.count
    for distance in (2**power for power in range(lanes.bit_length() - 1)):
        order = ir.VectorType(ir.IntType(32), lanes)([lane ^ distance for lane in range(lanes)])
        value += Value(code, code.builder.shuffle_vector(value.raw, value.raw, order))
    first = code.builder.extract_element(value.raw, ir.IntType(32)(0))
    return Value(code, code.call("llvm.sqrt.f32", FLOAT, first)).spread()


def round_batch(code: Code, source: Value, target: Value, inputs: Value, cells: int, chunk: int) -> Value:
    """Write a batch's inputs as integers, and return what 1 then stands for.

    Both are laid out as vector of channels × cell × lane. The source's vectors of channels are `chunk` apart.
    """
    lanes = code.vector.count
    # The most in each lane, summed over the lanes, is at least any one cell's squared length.
    most = code.zeros(1)
    with code.loop(cells, step=_AT_ONCE, sums=most) as first:
        squares = code.zeros(_AT_ONCE)
        with code.loop(inputs // lanes, sums=squares) as vector:
            start = source + (vector * chunk + first * lanes)
            for cell in range(_AT_ONCE):
                value = (start + cell * lanes).load()
                squares[cell] += value * value
        for square in squares:
            most[0] = _larger(most[0], square)
    length = _root_of_sum(most[0] + _TINY)
    scale = (code.zeros(1)[0] + _INPUT_LENGTH) / length
    halves = ir.VectorType(ir.IntType(16), lanes)
    with code.loop(inputs // lanes) as vector:
        start, into = source + vector * chunk, target + vector * (cells * lanes // 2)
        for cell in range(cells):
            rounded = _as((start + cell * lanes).load() * scale + _ROUNDER, 32)
            (into + cell * lanes // 2).store(Value(code, code.builder.trunc(rounded, halves)))
    return length * (1 / _INPUT_LENGTH)
