"""Winograd F(4×4, 3×3), after Lavin and Gray 2016: a quarter of a direct convolution's products.

The picture is cut into cells of 4×4 outputs, each read from 6×6 inputs. A batch of cells small
enough to stay in the cache is transformed, multiplied by the kernels at each of the 36 positions,
and transformed back. Channels are innermost throughout, so a vector holds neighbouring channels.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from grainless.backends.fast.code import FLOAT, INTEGER, POINTER, Code, Value
from grainless.backends.fast.product import Vectors, accumulate

_CELLS = 24  # in a batch; a multiple of every block's rows
_POSITIONS = 36
_AHEAD = 8  # how many pixels ahead memory is asked for
_KERNEL_TRANSFORM = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]


def _forward(d: Sequence[Value]) -> list[Value]:
    a, b, c, e = d[4] - d[2] * 4, d[3] - d[1] * 4, d[4] - d[2], d[3] - d[1]
    return [(d[0] - d[2]) * 4 + c, a + b, a - b, c + e * 2, c - e * 2, (d[5] - d[3]) - e * 4]


def _backward(m: Sequence[Value]) -> list[Value]:
    a, b, c, d = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return [m[0] + a + c, b + d * 2, a + c * 4, b + d * 8 + m[5]]


class Winograd:
    """The compiled convolution, and the layouts that it expects.

    Its scratch memory is laid out as vector of channels × position × cell × lane.
    """

    def __init__(self, vectors: Vectors) -> None:
        self._vectors, self._lanes = vectors, vectors.lanes
        self._position = _CELLS * self._lanes
        # The odd three vectors spread the chunks over the cache's sets.
        self._chunk = (_POSITIONS + 1) * self._position + 3 * self._lanes
        self._code = Code(
            self._lanes,
            **dict.fromkeys(("source", "target", "plus", "kernels", "bias", "scratch", "zeros"), POINTER),
            **dict.fromkeys(("height", "width", "inputs", "outputs", "block", "replicate", "adds"), INTEGER),
            floor=FLOAT,
        )
        self._write()
        self.run = self._code.compile()
        """Takes the parameters above, in that order. `floor` is 0 for a ReLU, or else -inf."""

    def scratch_size(self, inputs: int, outputs: int) -> int:
        padded = self._vectors.padded
        return padded(max(inputs, outputs)) // self._lanes * self._chunk + padded(outputs)

    def pack(self, kernel: Tensor) -> Tensor:
        """The `kernels` parameter, from an out×in×3×3 kernel."""
        outputs, inputs = kernel.shape[:2]
        matrix = torch.tensor(_KERNEL_TRANSFORM, dtype=torch.float64) / 24
        spread = torch.kron(matrix, matrix).float() @ kernel.permute(2, 3, 1, 0).reshape(9, -1)
        extra = self._vectors.padded(outputs) - outputs
        return self._vectors.pack(functional.pad(spread.view(_POSITIONS, inputs, outputs), (0, extra)))

    def _write(self) -> None:
        code, given = self._code, self._code.given
        across = (given["width"] + 3) // 4
        cells = across * ((given["height"] + 3) // 4)
        # Each position's products go where the position before was read from, which is in the cache.
        spare, products = given["scratch"], given["scratch"] + given["outputs"]
        read = products + self._position
        with code.loop(cells, step=_CELLS) as first:
            count = (cells - first < _CELLS).choose(cells - first, _CELLS)

            def corner(cell: Value) -> tuple[Value, Value]:
                return (first + cell) // across * 4, (first + cell) % across * 4

            with code.loop(count) as cell:
                self._read_cell(*corner(cell), read + cell * self._lanes)
            for block, rows in self._vectors.each_block(code):
                self._multiply(read, products, count, block, rows)
            with code.loop(count) as cell:
                self._write_cell(*corner(cell), products + cell * self._lanes, spare)

    def _read_cell(self, top: Value, left: Value, into: Value) -> None:
        code, given = self._code, self._code.given

        def edge(start: Value, size: Value, stride: Value) -> list[tuple[Value, Value]]:
            """For six rows or columns: the nearest real one's offset, and whether to read it."""
            found = []
            for index in (start + step for step in range(-1, 5)):
                nearest = (index < size).choose((index > 0).choose(index, 0), size - 1)
                found.append((nearest * stride, index.equals(nearest) | (given["replicate"] > 0)))
            return found

        rows = edge(top, given["height"], given["width"] * given["inputs"])
        places = [
            [(wanted & also).choose(given["source"] + (row + column), given["zeros"]) for row, also in rows]
            for column, wanted in edge(left, given["width"], given["inputs"])
        ]
        with code.loop(given["inputs"], step=self._lanes) as channel:
            ahead = given["inputs"] * _AHEAD + channel
            for column in places[2:]:
                for place in column:
                    (place + ahead).prefetch()
            chunk = into + channel // self._lanes * self._chunk
            halfway = [_forward([(place + channel).load() for place in column]) for column in places]
            for y, row in enumerate(zip(*halfway, strict=True)):
                for x, value in enumerate(_forward(row)):
                    (chunk + (6 * y + x) * self._position).store(value)

    def _multiply(self, read: Value, products: Value, count: Value, block: int, rows: int) -> None:
        code, given, lanes = self._code, self._code.given, self._lanes
        inputs, outputs = given["inputs"], given["outputs"]
        with (
            code.loop(_POSITIONS) as position,
            code.loop(outputs, step=block * lanes) as output,
            code.loop(count, step=rows) as cell,
        ):
            offset = position * self._position + cell * lanes
            cells = read + offset

            def values(input: Value) -> list[Value]:
                first = cells + (input // lanes * self._chunk + input % lanes)
                return [first + row * lanes for row in range(rows)]

            kernels = given["kernels"] + (position * outputs + output) * inputs
            sums = code.zeros(block * rows)
            accumulate(code, sums, block, inputs, kernels, values)
            into = products + (output // lanes * self._chunk + offset)
            for index, total in enumerate(sums):
                row, column = divmod(index, block)
                (into + (column * self._chunk + row * lanes)).store(total)

    def _write_cell(self, top: Value, left: Value, products: Value, spare: Value) -> None:
        """Outputs past the picture's edge go to `spare`."""
        code, given = self._code, self._code.given
        targets, addends = [], []
        for y in range(4):
            for x in range(4):
                real = (top + y < given["height"]) & (left + x < given["width"])
                offset = ((top + y) * given["width"] + left + x) * given["outputs"]
                targets.append(real.choose(given["target"] + offset, spare))
                addends.append((real & (given["adds"] > 0)).choose(given["plus"] + offset, given["zeros"]))
        floor = given["floor"].spread()
        with code.loop(given["outputs"], step=self._lanes) as channel:
            chunk, bias = products + channel // self._lanes * self._chunk, (given["bias"] + channel).load()
            ahead = given["outputs"] * _AHEAD + channel
            halfway = [
                _backward([(chunk + (6 * y + x) * self._position).load() for y in range(6)]) for x in range(6)
            ]
            values = [value for row in zip(*halfway, strict=True) for value in _backward(row)]
            for value, target, addend in zip(values, targets, addends, strict=True):
                (target + ahead).prefetch()
                (addend + ahead).prefetch()
                total = value + bias + (addend + channel).load()
                (target + channel).store((total < floor).choose(floor, total))
