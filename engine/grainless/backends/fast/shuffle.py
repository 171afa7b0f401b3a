"""Pixel shuffle and its inverse, with channels innermost. Torch moves one value at a time."""

from collections.abc import Callable

from llvmlite import ir

from grainless.backends.fast.code import FLOAT, INTEGER, POINTER, Code, Value
from grainless.backends.fast.compiler import Processor, compiled_function


def compile_shuffle(processor: Processor, channels: int, factor: int, enlarges: bool) -> Callable[..., None]:
    """Between a large picture of `channels`, and a small one with `factor`² times as many.

    It takes the addresses of both, and then the small one's height, width and floats between pixels.
    """
    run, depth = factor * channels, factor**2 * channels
    # For each value of a large picture's cell, row by row, its channel in the small one.
    order = [
        (c * factor + y) * factor + x for y in range(factor) for x in range(factor) for c in range(channels)
    ]

    def write(code: Code) -> None:
        given, builder = code.given, code.builder

        def load(place: Value, count: int) -> list[ir.Value]:
            vector = builder.load(place.raw, align=4, typ=ir.VectorType(FLOAT, count))
            return [builder.extract_element(vector, INTEGER(index)) for index in range(count)]

        def store(place: Value, values: list[ir.Value]) -> None:
            vector = ir.VectorType(FLOAT, len(values))(ir.Undefined)
            for index, value in enumerate(values):
                vector = builder.insert_element(vector, value, INTEGER(index))
            place.store(Value(code, vector))

        with code.loop(given["height"]) as y, code.loop(given["width"]) as x:
            small = given["small"] + (y * given["width"] + x) * given["step"]
            rows = [given["large"] + ((y * factor + row) * given["width"] + x) * run for row in range(factor)]
            if enlarges:
                values = load(small, depth)
                for number, row in enumerate(rows):
                    store(row, [values[channel] for channel in order[number * run :][:run]])
            else:
                values = [value for row in rows for value in load(row, run)]
                store(small, [values[order.index(channel)] for channel in range(depth)])

    parameters = dict.fromkeys(("large", "small"), POINTER) | dict.fromkeys(
        ("height", "width", "step"), INTEGER
    )
    name = f"{'shuffle' if enlarges else 'unshuffle'}-{channels}-{factor}"
    return compiled_function(processor, name, parameters, write)
