"""The gradient of a 3×3 convolution's kernel, by Winograd's method.

At each of a cell's 36 positions the convolution is a matrix product. So the gradient there is the product of
the transformed inputs and the transformed gradients of the outputs, summed over the cells.
"""

import math
from collections.abc import Callable
from functools import partial

from torch import Tensor

from grainless.backends.fast import transforms
from grainless.backends.fast.buffers import empty, padded
from grainless.backends.fast.cells import Cells, cell_count
from grainless.backends.fast.code import INTEGER, POINTER, Code, Value
from grainless.backends.fast.compiler import compiled_function
from grainless.backends.fast.product import Vectors
from grainless.backends.fast.transforms import POSITIONS

_CELLS_AT_ONCE = 128  # which stay in the cache
_PARAMETERS = dict.fromkeys(("source", "target"), POINTER) | dict.fromkeys(
    ("pictures", "height", "width", "channels"), INTEGER
)

Transform = Callable[[Callable[[int, int], Value]], list[Value]]


class KernelGradient:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._of_inputs, self._of_gradients = (
            compiled_function(vectors.processor, name, _PARAMETERS, partial(_write, offsets, transform))
            for name, offsets, transform in (
                ("input-cells", range(-1, 5), transforms.of_inputs),
                ("gradient-cells", range(4), transforms.of_output_gradients),
            )
        )

    def __call__(self, inputs: Tensor, gradients: Tensor) -> Tensor:
        """Out×in×3×3, from N×C×H×W float32."""
        shape = POSITIONS, gradients.shape[1], inputs.shape[1]
        total = empty(math.prod(shape)).view(shape).zero_()
        at_once = -(-_CELLS_AT_ONCE // cell_count(1, *inputs.shape[2:]))
        for some_inputs, some_gradients in zip(inputs.split(at_once), gradients.split(at_once), strict=True):
            left = self._transformed(self._of_gradients, some_gradients)
            total.baddbmm_(left.mT, self._transformed(self._of_inputs, some_inputs))
        return transforms.to_kernel_gradients(total.flatten(1)).view(3, 3, *shape[1:]).permute(2, 3, 0, 1)

    def _transformed(self, run: Callable[..., None], planes: Tensor) -> Tensor:
        """Positions × cells × channels."""
        source = padded(planes.permute(0, 2, 3, 1), self._vectors.padded(planes.shape[1]))
        pictures, height, width, channels = source.shape
        target = empty(cell_count(pictures, height, width) * POSITIONS * channels)
        run(source.data_ptr(), target.data_ptr(), *source.shape)
        return target.view(-1, POSITIONS, channels).transpose(0, 1)[..., : planes.shape[1]]


def _write(offsets: range, transform: Transform, code: Code) -> None:
    given, cells, channels = code.given, Cells(code), code.given["channels"]
    with code.loop(cells.count) as cell:
        rows, columns = cells.lines(cells.corner(cell), offsets)
        with code.loop(channels, step=code.vector.count) as channel:

            def load(y: int, x: int) -> Value:
                pixel = rows[y].nearest * given["width"] + columns[x].nearest
                value = (given["source"] + (pixel * channels + channel)).load()
                return (rows[y].is_real & columns[x].is_real).choose(value, 0)

            for position, value in enumerate(transform(load)):
                (given["target"] + ((cell * POSITIONS + position) * channels + channel)).store(value)
