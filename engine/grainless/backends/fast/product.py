"""The innermost loop of every fast layer: a block of a matrix product, summed in registers."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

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

    def pack(self, matrices: Tensor) -> Tensor:
        """N × inputs × outputs, as N × blocks × inputs × the outputs of a block."""
        block = self.block_for(matrices.shape[2]) * self.lanes
        return torch.unflatten(matrices, 2, (-1, block)).transpose(1, 2).contiguous()

    def each_block(self, code: Code) -> Iterator[tuple[int, int]]:
        """Write a branch for each shape of block, taken when the parameter "block" names it."""
        for block, rows in self._rows.items():
            with code.when(code.given["block"].equals(block)):
                yield block, rows


def add_product(total: Value, value: Value, weight: Value) -> Value:
    return total + value * weight


def accumulate(
    sums: list[Value],
    values: list[Value],
    weights: Value,
    multiply_add: Callable[[Value, Value, Value], Value] = add_product,
) -> None:
    """Add one input's products to a block's `sums`. `values` says where it lies in each of the rows."""
    block, lanes = len(sums) // len(values), weights.code.vector.count
    loaded = [(weights + column * lanes).load() for column in range(block)]
    for row, place in enumerate(values):
        value = place.load_one()
        for column, weight in enumerate(loaded):
            sums[row * block + column] = multiply_add(sums[row * block + column], value, weight)
