"""The 2×2 convolutions that halve and double a picture. Each is a plain product over runs of memory."""

from grainless.backends.fast.code import INTEGER, POINTER, Code
from grainless.backends.fast.compiler import compiled_function
from grainless.backends.fast.product import Vectors, accumulate


class Stride:
    """For each of `height` × `width` places: `runs` runs of `inputs` floats in, one of `outputs` out.

    A place's runs lie in consecutive rows of the source. Rows of the target are `target_row` apart.
    """

    def __init__(self, vectors: Vectors) -> None:
        pointers = ("source", "target", "plus", "kernels", "bias")
        sizes = ("height", "width", "runs", "inputs", "outputs", "target_row", "block", "adds")

        def write(code: Code) -> None:
            for block, rows in vectors.each_block(code):
                self._write(code, block, min(rows, 6))  # each row takes an address register too

        parameters = dict.fromkeys(pointers, POINTER) | dict.fromkeys(sizes, INTEGER)
        self.run = compiled_function(vectors.processor, "stride", parameters, write)
        """Takes the parameters above, in that order."""

    @staticmethod
    def _write(code: Code, block: int, rows: int) -> None:
        given, lanes = code.given, code.vector.count
        width, runs, inputs, outputs = (given[name] for name in ("width", "runs", "inputs", "outputs"))
        with (
            code.loop(given["height"]) as y,
            code.loop(width, step=rows) as first,
            code.loop(outputs, step=block * lanes) as output,
        ):
            # Past the row's end the last place is done again, which is harmless.
            places = [(first + row).at_most(width - 1) for row in range(rows)]
            offsets = [y * given["target_row"] + x * outputs + output for x in places]
            addends = [
                (given["adds"] > 0).choose(given["plus"] + offset, given["target"] + offset)
                for offset in offsets
            ]
            for addend, offset in zip(addends, offsets, strict=True):
                for column in range(block):
                    (addend + column * lanes).prefetch()
                    (given["target"] + offset + column * lanes).prefetch()
            sums = [(given["bias"] + (output + column * lanes)).load() for column in range(block)] * rows
            with code.loop(runs, sums=sums) as run:
                starts = [given["source"] + ((y * runs + run) * width + x) * inputs for x in places]
                kernels = given["kernels"] + (run * outputs + output) * inputs
                with code.loop(inputs, sums=sums) as input:
                    (starts[0] + (inputs + input) * rows).prefetch()
                    accumulate(sums, [start + input for start in starts], kernels + input * (block * lanes))
            for index, total in enumerate(sums):
                row, column = divmod(index, block)
                addend = (given["adds"] > 0).choose((addends[row] + column * lanes).load(), 0)
                (given["target"] + offsets[row] + column * lanes).store(total + addend)
