"""A 3×3 convolution by Winograd's method, which needs a quarter of a direct one's products.

The picture is cut into cells of 4×4 outputs, each read from 6×6 inputs. A batch of cells small
enough to stay in the cache is transformed, multiplied by the kernels at each of the 36 positions,
and transformed back. Channels are innermost throughout, so a vector holds neighbouring channels.

The transforms would wait for memory, and the products leave it idle. So the products fetch what the
transforms are about to touch.
"""

from functools import partial
from itertools import product

import torch
from torch import Tensor

from grainless.backends.fast import integers, transforms
from grainless.backends.fast.cells import Cells
from grainless.backends.fast.code import INTEGER, POINTER, Code, Value
from grainless.backends.fast.compiler import compiled_function
from grainless.backends.fast.product import Arithmetic, Vectors
from grainless.backends.fast.transforms import POSITIONS

_LINE = 16  # floats in a cache line
_AHEAD = 4  # pixels

_CELL_SLOTS = POSITIONS + 1
_CELL_UNITS = 48  # one for each position, in whole vectors

_POINTERS = ("sources", "target", "plus", "kernels", "units", "bias", "slopes", "scratch")
_SIZES = ("pieces", "pictures", "height", "width", "inputs", "outputs", "block", "replicate", "adds")


class _Batch:
    """Its scratch memory is laid out as vector of channels × cell × position, with a slot for each vector.

    The spare slots spread it over the cache's sets.
    """

    def __init__(self, vectors: Vectors) -> None:
        # A multiple of every block's rows. Processors with 16 registers have smaller caches too.
        self.cells = 24 if vectors.processor.registers > 16 else 12
        self.vector_slots = self.cells * _CELL_SLOTS + 2
        self.read_run, self.written_run = self.cells * 2 // 3, self.cells // 2
        """Pixels fetched at each position."""

    def slot(self, start: Value, size: int, vector: Value | int = 0, cell: Value | int = 0) -> Value:
        """Where a cell's positions begin, in scratch memory whose slots hold `size` words."""
        return start + vector * (self.vector_slots * size) + cell * (_CELL_SLOTS * size)


class Winograd:
    """The compiled convolution, and the layouts that it expects."""

    def __init__(self, vectors: Vectors, arithmetic: Arithmetic) -> None:
        self._vectors, self._arithmetic, self._batch = vectors, arithmetic, _Batch(vectors)
        self.run = compiled_function(
            vectors.processor,
            f"winograd-{arithmetic.name}",
            dict.fromkeys(_POINTERS, POINTER) | dict.fromkeys(_SIZES, INTEGER),
            lambda code: _Writer(code, vectors, arithmetic).write(),
        )
        """Takes `_POINTERS` and then `_SIZES`.

        `sources` is a table of an address and a count of channels for each of the `pieces` that the input
        is joined from. Negative outputs are multiplied by their channel's `slopes`. `plus` may be the target.
        """

    def scratch_size(self, inputs: int, outputs: int) -> int:
        inputs, batch = self._vectors.padded(inputs), self._batch
        return (inputs + outputs) * batch.vector_slots + inputs * POSITIONS + batch.cells * _CELL_UNITS

    def pack(self, kernel: Tensor) -> tuple[Tensor, Tensor]:
        """The `kernels` and `units` parameters, from an out×in×3×3 kernel."""
        outputs, inputs = self._vectors.padded(len(kernel)), kernel.shape[1]
        taps = torch.zeros(9, inputs, outputs, dtype=torch.float32)
        taps[..., : len(kernel)] = kernel.flatten(2).permute(2, 1, 0)
        spread = transforms.of_kernels(taps.flatten(1)).view(POSITIONS, inputs, outputs)
        return self._arithmetic.pack(self._vectors, spread)


def _fetch(start: Value, words: int) -> None:
    for line in range(0, words, _LINE):
        (start + line).prefetch()


class _Writer:
    def __init__(self, code: Code, vectors: Vectors, arithmetic: Arithmetic) -> None:
        self._code, self._given, self._vectors, self._arithmetic = code, code.given, vectors, arithmetic
        self._lanes, self._words = vectors.lanes, vectors.lanes // arithmetic.in_a_word
        self._batch = batch = _Batch(vectors)
        given = code.given
        self._cells = Cells(code)
        self._products = given["scratch"]
        # Floats' products go where the position before was read from, which is in the cache.
        gap = given["outputs"] * batch.vector_slots if arithmetic.in_integers else self._lanes
        self._inputs = self._products + gap
        self._unrounded = self._inputs + given["inputs"] * batch.vector_slots
        self._input_units = self._unrounded + given["inputs"] * POSITIONS

    def write(self) -> None:
        code, batch = self._code, self._batch
        step = batch.vector_slots * self._words
        with code.loop(self._cells.count, step=batch.cells) as first:
            with code.loop(batch.cells) as cell:
                into = batch.slot(self._inputs, self._words, cell=cell)
                if self._arithmetic.in_integers:
                    self._read_cell(first + cell, self._unrounded, POSITIONS * self._lanes)
                    self._round_cell(into, self._input_units + cell * _CELL_UNITS)
                else:
                    self._read_cell(first + cell, into, step)
            with code.loop(POSITIONS) as position:
                self._multiply(first, position)
            with code.loop((self._cells.count - first).at_most(batch.cells)) as cell:
                self._write_cell(first + cell, batch.slot(self._products, self._lanes, cell=cell))

    def _piece(self, number: Value) -> tuple[Value, Value]:
        """Its address, and its count of channels."""
        table = self._given["sources"]
        return table.load_entry(number * 2, POINTER), table.load_entry(number * 2 + 1, INTEGER)

    def _read_cell(self, cell: Value, into: Value, step: int) -> None:
        """Each vector of channels goes `step` after the last."""
        code, given, lanes = self._code, self._given, self._lanes
        corner, width = self._cells.corner(cell), given["width"]
        rows, columns = self._cells.lines(corner, range(-1, 5))

        def load(
            starts: list[Value], offsets: list[Value], ahead: Value, is_inside: bool, y: int, x: int
        ) -> Value:
            place = starts[y] + offsets[x]
            if x > 1:
                (place + ahead).prefetch()
            if is_inside:
                return place.load()
            return (rows[y].is_real & columns[x].is_real | (given["replicate"] > 0)).choose(place.load(), 0)

        for is_inside in code.branches(self._cells.is_inside(corner)):
            following = [into]
            with code.loop(given["pieces"], sums=following) as piece:
                source, channels = self._piece(piece)
                starts = [source + row * width * channels for row, _ in rows]
                offsets = [column * channels for column, _ in columns]
                with code.loop(channels, step=lanes, sums=following) as channel:
                    at_channel = partial(
                        load, [start + channel for start in starts], offsets, channels * _AHEAD, is_inside
                    )
                    for position, value in enumerate(transforms.of_inputs(at_channel)):
                        (following[0] + position * lanes).store(value)
                    following[0] += step

    def _round_cell(self, into: Value, units: Value) -> None:
        def source(channel: Value, position: int) -> Value:
            return self._unrounded + channel * POSITIONS + position * self._lanes

        def target(channel: Value, position: int) -> Value:
            return self._batch.slot(into, self._words, channel // self._lanes) + position * self._words

        integers.round_rows(POSITIONS, self._given["inputs"], source, target, units)

    def _multiply(self, first: Value, position: Value) -> None:
        """The products at one position of the batch that begins with cell `first`."""
        code, given, lanes, batch = self._code, self._given, self._lanes, self._batch
        # Six rows of six runs cover the next batch's inputs, and four rows of eight this one's outputs.
        above, top, left = self._cells.corner(first + batch.cells + position % 6 * (batch.read_run // 4))
        to_read = (above + top + position // 6 - 1) * given["width"] + left + 1
        above, top, left = self._cells.corner(first + position % 8 * (batch.written_run // 4))
        to_write = ((above + top + (position // 8).at_most(3)) * given["width"] + left) * given["outputs"]
        for block, rows in self._vectors.each_block(code):
            with (
                code.loop(given["outputs"], step=block * lanes) as output,
                code.loop(batch.cells, step=rows) as cell,
            ):
                # Each block of the product fetches its share of the runs.
                read = to_read + cell * batch.read_run // batch.cells
                written = to_write + (output + cell * (block * lanes) // batch.cells) * batch.written_run
                sums = self._arithmetic.as_floats(
                    self._sum_block(position, output, cell, block, rows, read, written),
                    block,
                    given["units"] + (position * given["outputs"] + output),
                    self._input_units + (cell * _CELL_UNITS + position),
                    _CELL_UNITS,
                )
                into = batch.slot(self._products + position * lanes, lanes, output // lanes, cell)
                for total, (row, column) in zip(sums, product(range(rows), range(block)), strict=True):
                    batch.slot(into, lanes, column, row).store(total)

    def _sum_block(
        self, position: Value, output: Value, cell: Value, block: int, rows: int, read: Value, written: Value
    ) -> list[Value]:
        """For `rows` cells, `block` vectors of outputs.

        Meanwhile the inputs from pixel `read` and the outputs from float `written` are fetched, a little
        at each turn. A burst of fetches would be dropped.
        """
        code, given, words, batch = self._code, self._given, self._words, self._batch
        in_a_word = self._arithmetic.in_a_word
        count, row_size = given["inputs"] // in_a_word, block * self._lanes
        kernels = given["kernels"] + (position * given["outputs"] + output) * count
        next_kernels = kernels + count * row_size + cell * count * row_size // batch.cells
        start = batch.slot(self._inputs + position * words, words, cell=cell)
        turn = in_a_word  # words. Floats may be odd in number, and more would spill.
        read_a_word = in_a_word * rows * batch.read_run // batch.cells
        written_a_word = (count + (row_size * rows * batch.written_run // batch.cells - 1)) // count
        kernels_a_word = row_size * rows // batch.cells
        carried = [*code.zeros(block * rows), Value(code, INTEGER(0))]
        with code.loop(given["pieces"], sums=carried) as piece:
            (source, channels), (*sums, done) = self._piece(piece), carried
            end = done + channels // in_a_word
            fetched = source + (read * channels - done * read_a_word)
            with code.loop(end, done, turn, sums) as index:
                _fetch(fetched + index * read_a_word, turn * read_a_word)
                _fetch(next_kernels + index * kernels_a_word, turn * kernels_a_word)
                for name in ("target", "plus"):
                    (given[name] + written + index * written_a_word).prefetch()
                first = batch.slot(start, words, index // words) + index % words
                weights = kernels + index * row_size
                for word in range(turn):
                    values = [batch.slot(first + word, words, cell=row) for row in range(rows)]
                    self._arithmetic.accumulate(sums, values, weights + word * row_size)
            carried[:] = [*sums, end]
        return carried[:-1]

    def _write_cell(self, cell: Value, products: Value) -> None:
        """Outputs past the picture's edge go to the last real place, before its own output does.

        All that is added is read before anything is written, since it may be the target.
        """
        code, given, lanes = self._code, self._given, self._lanes
        lines, outputs = self._cells.lines(self._cells.corner(cell), range(4)), given["outputs"]
        rows = [row.nearest * given["width"] * outputs for row in lines[0]]
        columns = [column.nearest * outputs for column in lines[1]]

        def load(start: Value, y: int, x: int) -> Value:
            return (start + (6 * y + x) * lanes).load()

        for adds in code.branches(given["adds"] > 0):
            with code.loop(outputs, step=lanes) as channel:
                bias, slope = ((given[name] + channel).load() for name in ("bias", "slopes"))
                values = transforms.to_outputs(
                    partial(load, self._batch.slot(products, lanes, channel // lanes))
                )
                offsets = [row + channel + column for row, column in product(rows, columns)]
                totals = [value + bias for value in values]
                if adds:
                    totals = [t + (given["plus"] + at).load() for t, at in zip(totals, offsets, strict=True)]
                for total, offset in reversed(list(zip(totals, offsets, strict=True))):
                    (given["target"] + offset).store((total < 0).choose(total * slope, total))
