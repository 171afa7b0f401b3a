"""Winograd F(4×4, 3×3), after Lavin and Gray 2016: a quarter of a direct convolution's products.

The picture is cut into cells of 4×4 outputs, each read from 6×6 inputs. A batch of cells small
enough to stay in the cache is transformed, multiplied by the kernels at each of the 36 positions,
and transformed back. Channels are innermost throughout, so a vector holds neighbouring channels.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from grainless.backends.fast import integers
from grainless.backends.fast.code import INTEGER, POINTER, Code, Value
from grainless.backends.fast.product import Vectors, accumulate, add_product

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

    def __init__(self, vectors: Vectors, in_integers: bool = False) -> None:
        self._vectors, self._lanes, self._in_integers = vectors, vectors.lanes, in_integers
        self._position = _CELLS * self._lanes
        # The odd three vectors spread the chunks over the cache's sets.
        self._chunk = (_POSITIONS + 1) * self._position + 3 * self._lanes
        pointers = ("sources", "target", "plus", "kernels", "units", "bias", "slopes", "scratch", "zeros")
        sizes = ("pieces", "height", "width", "inputs", "outputs", "block", "replicate", "adds")
        self._code = Code(self._lanes, **dict.fromkeys(pointers, POINTER), **dict.fromkeys(sizes, INTEGER))
        self._write()
        self.run = self._code.compile()
        """Takes the parameters above, in that order.

        `sources` is a table of an address and a count of channels for each of the `pieces` that the input
        is joined from. Negative outputs are multiplied by their channel's `slopes`.
        """

    def scratch_size(self, inputs: int, outputs: int) -> int:
        padded = self._vectors.padded
        return padded(max(inputs, outputs)) // self._lanes * self._chunk + padded(outputs) + inputs * _CELLS

    def pack(self, kernel: Tensor) -> tuple[Tensor, Tensor]:
        """The `kernels` and `units` parameters, from an out×in×3×3 kernel."""
        outputs, inputs = self._vectors.padded(len(kernel)), kernel.shape[1]
        taps = functional.pad(kernel.permute(2, 3, 1, 0), (0, outputs - len(kernel))).reshape(9, -1)
        matrix = torch.tensor(_KERNEL_TRANSFORM, dtype=torch.float64) / 24
        spread = (torch.kron(matrix, matrix).float() @ taps).view(_POSITIONS, inputs, outputs)
        spread, units = integers.rounded_kernels(spread) if self._in_integers else (spread, torch.empty(0))
        return self._vectors.pack(spread), units

    def _write(self) -> None:
        code, given = self._code, self._code.given
        across = (given["width"] + 3) // 4
        cells = across * ((given["height"] + 3) // 4)
        # Each position's products go where the position before was read from, which is in the cache.
        spare, rounded = given["scratch"], given["scratch"] + given["outputs"]
        products = rounded + given["inputs"] * _CELLS
        read = products + self._position
        with code.loop(cells, step=_CELLS) as first:
            count = (cells - first < _CELLS).choose(cells - first, _CELLS)

            def corner(cell: Value) -> tuple[Value, Value]:
                """The last cell fills up the last batch."""
                index = first + (cell < count).choose(cell, count - 1)
                return index // across * 4, index % across * 4

            with code.loop(_CELLS) as cell:
                self._read_cell(*corner(cell), read + cell * self._lanes)
            with code.loop(_POSITIONS) as position:
                offset = position * self._position
                self._multiply(position, read + offset, rounded, products + offset)
            with code.loop(count) as cell:
                self._write_cell(*corner(cell), products + cell * self._lanes, spare)

    def _read_cell(self, top: Value, left: Value, into: Value) -> None:
        code, given = self._code, self._code.given

        def edge(start: Value, size: Value, stride: Value | int) -> list[tuple[Value, Value]]:
            """For six rows or columns: the nearest real one's offset, and whether to read it."""
            found = []
            for index in (start + step for step in range(-1, 5)):
                nearest = (index < size).choose((index > 0).choose(index, 0), size - 1)
                found.append((nearest * stride, index.equals(nearest) | (given["replicate"] > 0)))
            return found

        rows, columns = edge(top, given["height"], given["width"]), edge(left, given["width"], 1)
        following = [into]
        with code.loop(given["pieces"], sums=following) as piece:
            source = given["sources"].load_entry(piece * 2, POINTER)
            channels = given["sources"].load_entry(piece * 2 + 1, INTEGER)
            starts = [(source + row * channels, wanted) for row, wanted in rows]
            places = [
                [(wanted & also).choose(start + offset, given["zeros"]) for start, also in starts]
                for offset, wanted in ((column * channels, wanted) for column, wanted in columns)
            ]
            with code.loop(channels, step=self._lanes, sums=following) as channel:
                ahead = channels * _AHEAD + channel
                for column in places[2:]:
                    for place in column:
                        (place + ahead).prefetch()
                halfway = [_forward([(place + channel).load() for place in column]) for column in places]
                for y, row in enumerate(zip(*halfway, strict=True)):
                    for x, value in enumerate(_forward(row)):
                        (following[0] + (6 * y + x) * self._position).store(value)
                following[0] += self._chunk

    def _multiply(self, position: Value, cells: Value, rounded: Value, products: Value) -> None:
        """The batch's product at one position."""
        code, given, lanes = self._code, self._code.given, self._lanes
        count, outputs = given["inputs"], given["outputs"]
        # In integers, one 32-bit word holds a pair of inputs, so there are half as many.
        words, chunk, unit = lanes, self._chunk, None
        if self._in_integers:
            unit = integers.round_batch(code, cells, rounded, count, _CELLS, self._chunk)
            cells, count, words, chunk = rounded, count // 2, lanes // 2, _CELLS * lanes // 2
        multiply_add = integers.add_pair_products if self._in_integers else add_product

        for block, rows in self._vectors.each_block(code):
            with code.loop(outputs, step=block * lanes) as output, code.loop(_CELLS, step=rows) as cell:

                def values(index: Value, cell: Value = cell, rows: int = rows) -> list[Value]:
                    first = cells + (index // words * chunk + index % words + cell * words)
                    return [first + row * words for row in range(rows)]

                column_start = position * outputs + output
                sums = code.zeros(block * rows)
                accumulate(
                    code, sums, block, count, given["kernels"] + column_start * count, values, multiply_add
                )
                if unit is not None:
                    units = [(given["units"] + column_start + n * lanes).load() * unit for n in range(block)]
                    sums = [integers.as_floats(total) * units[n % block] for n, total in enumerate(sums)]
                into = products + (output // lanes * self._chunk + cell * lanes)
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
        with code.loop(given["outputs"], step=self._lanes) as channel:
            chunk, bias = products + channel // self._lanes * self._chunk, (given["bias"] + channel).load()
            ahead, slope = given["outputs"] * _AHEAD + channel, (given["slopes"] + channel).load()
            halfway = [
                _backward([(chunk + (6 * y + x) * self._position).load() for y in range(6)]) for x in range(6)
            ]
            values = [value for row in zip(*halfway, strict=True) for value in _backward(row)]
            for value, target, addend in zip(values, targets, addends, strict=True):
                (target + ahead).prefetch()
                (addend + ahead).prefetch()
                total = value + bias + (addend + channel).load()
                (target + channel).store((total < 0).choose(total * slope, total))
