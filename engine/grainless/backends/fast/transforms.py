"""The transforms of Winograd F(4×4, 3×3), after Lavin and Gray 2016.

The points are 0, ±2/3, ±3/2 and infinity, which magnify rounding errors less than their ±1 and ±2.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor

from grainless.backends.fast.code import Value

POSITIONS = 36
_A, _B = 2 / 3, 3 / 2
_POINTS = (0, _A, -_A, _B, -_B)
_ROWS = [[p**power / math.prod(p - q for q in _POINTS if q != p) for power in range(3)] for p in _POINTS]
_KERNEL = np.kron([*_ROWS, [0, 0, 1]], [*_ROWS, [0, 0, 1]])


def of_kernels(taps: Tensor) -> Tensor:
    """From 9×N taps to 36×N positions."""
    return taps.new_tensor(_KERNEL) @ taps


def to_kernel_gradients(positions: Tensor) -> Tensor:
    """The transpose of `of_kernels`."""
    return positions.new_tensor(_KERNEL).T @ positions


def of_inputs(load: Callable[[int, int], Value]) -> list[Value]:
    """From 6×6 inputs, by row and column, to 36 positions."""
    return _both_ways(_forward, load)


def to_outputs(load: Callable[[int, int], Value]) -> list[Value]:
    """From the products at 6×6 positions to 16 outputs, row by row."""
    return _both_ways(_backward, load)


def of_output_gradients(load: Callable[[int, int], Value]) -> list[Value]:
    """The transpose of `to_outputs`."""
    return _both_ways(_backward_transposed, load, side=4)


def _both_ways(
    transform: Callable[[Sequence[Value]], list[Value]], load: Callable[[int, int], Value], side: int = 6
) -> list[Value]:
    columns = [transform([load(y, x) for y in range(side)]) for x in range(side)]
    return [value for row in zip(*columns, strict=True) for value in transform(row)]


def _forward(d: Sequence[Value]) -> list[Value]:
    even_a, odd_a = d[4] - d[2] * _B**2, d[3] - d[1] * _B**2
    even_b, odd_b = d[4] - d[2] * _A**2, d[3] - d[1] * _A**2
    return [
        d[0] + d[4] - d[2] * (_A**2 + _B**2),
        *(even_a + odd_a * point for point in (_A, -_A)),
        *(even_b + odd_b * point for point in (_B, -_B)),
        d[1] + d[5] - d[3] * (_A**2 + _B**2),
    ]


def _backward(m: Sequence[Value]) -> list[Value]:
    even_a, odd_a, even_b, odd_b = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return [
        m[0] + even_a + even_b,
        odd_a * _A + odd_b * _B,
        even_a * _A**2 + even_b * _B**2,
        m[5] + odd_a * _A**3 + odd_b * _B**3,
    ]


def _backward_transposed(g: Sequence[Value]) -> list[Value]:
    def at(point: float) -> list[Value]:
        even, odd = g[0] + g[2] * point**2, g[1] + g[3] * point**2
        return [even + odd * point, even - odd * point]

    return [g[0], *at(_A), *at(_B), g[3]]
