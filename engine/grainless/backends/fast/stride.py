"""The 2×2 convolutions that halve and double a picture. Each is a plain product over runs of memory."""

from itertools import product

from grainless.backends.fast import integers
from grainless.backends.fast.code import INTEGER, POINTER, Code, Value
from grainless.backends.fast.compiler import compiled_function
from grainless.backends.fast.product import Arithmetic, Vectors

_MOST_ROWS = 6  # of a block, since each takes an address register too

_POINTERS = ("source", "target", "plus", "kernels", "units", "bias", "scratch")
_SIZES = ("height", "width", "runs", "inputs", "outputs", "target_row", "block", "adds")


class Stride:
    """For each of `height` × `width` places: one or two `runs` of `inputs` floats in, one of `outputs` out.

    A place's runs lie in consecutive rows of the source. Rows of the target are `target_row` apart.
    """

    def __init__(self, vectors: Vectors, arithmetic: Arithmetic) -> None:
        self.run = compiled_function(
            vectors.processor,
            f"stride-{arithmetic.name}",
            dict.fromkeys(_POINTERS, POINTER) | dict.fromkeys(_SIZES, INTEGER),
            lambda code: _Writer(code, vectors, arithmetic).write(),
        )
        """Takes `_POINTERS` and then `_SIZES`. `plus` may be the target."""

    def scratch_size(self, runs: int, inputs: int) -> int:
        return _MOST_ROWS * runs * inputs


class _Writer:
    def __init__(self, code: Code, vectors: Vectors, arithmetic: Arithmetic) -> None:
        self._code, self._given, self._vectors, self._arithmetic = code, code.given, vectors, arithmetic
        self._lanes = vectors.lanes
        self._words = code.given["inputs"] // arithmetic.in_a_word  # of a run
        self._source_row = code.given["width"] * code.given["inputs"]
        self._input_units = code.local(_MOST_ROWS + self._lanes)

    def write(self) -> None:
        code, given = self._code, self._given
        for block, most_rows in self._vectors.each_block(code):
            rows = min(most_rows, _MOST_ROWS)
            with code.loop(given["height"]) as y, code.loop(given["width"], step=rows) as first:
                # Past the row's end the last place is done again, which is harmless.
                places = [(first + row).at_most(given["width"] - 1) for row in range(rows)]
                source = given["source"] + y * given["runs"] * self._source_row
                sources = [source + x * given["inputs"] for x in places]
                if self._arithmetic.in_integers:
                    self._round(sources)
                with code.loop(given["outputs"], step=block * self._lanes) as output:
                    starts = [y * given["target_row"] + x * given["outputs"] + output for x in places]
                    offsets = [
                        start + column * self._lanes for start, column in product(starts, range(block))
                    ]
                    written = starts[0] + given["outputs"] * rows + output * (rows - 1)
                    self._store(offsets, output, block, self._sum_block(sources, output, block, written))

    def _rounded(self, row: int) -> Value:
        return self._given["scratch"] + self._words * self._given["runs"] * row

    def _round(self, sources: list[Value]) -> None:
        inputs = self._given["inputs"]

        def source(channel: Value, row: int) -> Value:
            return sources[row] + (channel < inputs).choose(channel, channel - inputs + self._source_row)

        def target(channel: Value, row: int) -> Value:
            return self._rounded(row) + channel // 2

        integers.round_rows(len(sources), inputs * self._given["runs"], source, target, self._input_units)

    def _sum_block(self, sources: list[Value], output: Value, block: int, written: Value) -> list[Value]:
        """Meanwhile the next places' inputs are fetched, and their outputs from float `written`."""
        code, given, arithmetic = self._code, self._given, self._arithmetic
        rows, row_size = len(sources), block * self._lanes
        written_a_word = (self._words + (rows * row_size - 1)) // self._words
        sums = code.zeros(block * rows)
        with code.loop(given["runs"], sums=sums) as run:
            starts = [source + run * self._source_row for source in sources]
            following = starts[0] + given["inputs"] * rows
            if arithmetic.in_integers:
                starts = [self._rounded(row) + run * self._words for row in range(rows)]
            kernels = given["kernels"] + (output * given["runs"] + run * row_size) * self._words
            with code.loop(self._words, sums=sums) as word:
                (following + word * (rows * arithmetic.in_a_word)).prefetch()
                for name in ("target", "plus"):
                    (given[name] + written + word * written_a_word).prefetch()
                arithmetic.accumulate(sums, [start + word for start in starts], kernels + word * row_size)
        return self._arithmetic.as_floats(sums, block, given["units"] + output, self._input_units, 1)

    def _store(self, offsets: list[Value], output: Value, block: int, sums: list[Value]) -> None:
        """All that is added is read before anything is written, since it may be the target."""
        given = self._given
        biases = [(given["bias"] + (output + column * self._lanes)).load() for column in range(block)]
        for adds in self._code.branches(given["adds"] > 0):
            totals = [total + biases[index % block] for index, total in enumerate(sums)]
            if adds:
                totals = [t + (given["plus"] + at).load() for t, at in zip(totals, offsets, strict=True)]
            for total, offset in zip(totals, offsets, strict=True):
                (given["target"] + offset).store(total)
