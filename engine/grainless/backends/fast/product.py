"""The innermost loop of every fast layer: a block of a matrix product, summed in registers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from grainless.backends.fast import integers
from grainless.backends.fast.code import Code, Value
from grainless.backends.fast.compiler import Processor


class Vectors:
    """A processor's vector registers, and the blocks that fill them."""

    def __init__(self, processor: Processor) -> None:
        self.processor, self.lanes = processor, processor.lanes
        # By how many vectors a block has across.
        self._rows = {4: 6, 3: 8, 2: 12, 1: 12} if processor.registers > 16 else {2: 6, 1: 12}

    def padded(self, channels: int) -> int:
        return -(-channels // self.lanes) * self.lanes

    def block_for(self, outputs: int) -> int:
        """How many vectors of these outputs are summed at once."""
        return next(block for block in self._rows if self.padded(outputs) // self.lanes % block == 0)

    def each_block(self, code: Code) -> Iterator[tuple[int, int]]:
        """Write a branch for each shape of block, taken when the parameter "block" names it."""
        for block, rows in self._rows.items():
            with code.when(code.given["block"].equals(block)):
                yield block, rows


@dataclass(frozen=True)
class Arithmetic:
    """Products of floats or of integers. A word is 32 bits: a float, or two inputs as integers."""

    in_integers: bool

    @property
    def name(self) -> str:
        return "integers" if self.in_integers else "floats"

    @property
    def in_a_word(self) -> int:
        return 2 if self.in_integers else 1

    def pack(self, vectors: Vectors, matrices: Tensor) -> tuple[Tensor, Tensor]:
        """N × inputs × outputs, as N × blocks × words × the outputs of a block, and each output's unit."""
        words, units = integers.rounded_kernels(matrices) if self.in_integers else (matrices, matrices[:, :0])
        block = vectors.block_for(matrices.shape[2]) * vectors.lanes
        return torch.unflatten(words, 2, (-1, block)).transpose(1, 2).contiguous(), units

    def accumulate(self, sums: list[Value], values: list[Value], weights: Value) -> None:
        """Add one word's products to a block's `sums`. `values` says where it lies in each of the rows."""
        block, lanes = len(sums) // len(values), weights.code.vector.count
        loaded = [(weights + column * lanes).load() for column in range(block)]
        for row, place in enumerate(values):
            value = place.load_one()
            for index, weight in enumerate(loaded, row * block):
                if self.in_integers:
                    sums[index] = integers.add_pair_products(sums[index], value, weight)
                else:
                    sums[index] += value * weight

    def as_floats(
        self, sums: list[Value], block: int, weight_units: Value, input_units: Value, step: int
    ) -> list[Value]:
        """A block's finished sums. The rows' `input_units` are `step` apart."""
        if not self.in_integers:
            return sums
        lanes = weight_units.code.vector.count
        rows = [(input_units + row * step).load_one() for row in range(len(sums) // block)]
        columns = [(weight_units + column * lanes).load() for column in range(block)]
        return [
            integers.as_floats(total) * column * row
            for total, (row, column) in zip(sums, product(rows, columns), strict=True)
        ]
