"""Finding a sensor's shot and read noise from its samples alone.

Detail fills only some of the directions in which a small block of samples can vary, since the colours
move together, while noise fills all of them. So each block's noise is read in the quietest directions,
after Pyatykh, Hesser and Zheng (2013). The other directions say which blocks are flat enough to trust.
"""

import numpy as np
from numpy.typing import NDArray

from grainless.core.mosaics import site_colours
from grainless.core.sensor import BLACK, WHITE, Sensor, to_light
from grainless.core.sensor_noise import SensorNoise

Values = NDArray[np.floating]

_SIDE = 6  # of a block, which both patterns fit
_MOST_BLOCKS = 60_000
_LEAST_BLOCKS = 16
_QUIET_DIRECTIONS = 11
_BRIGHTNESS_STEPS = 16
_FLAT_SHARE = 0.2
_DEMOSAICED_STRIDE = 3  # nearer pixels of a linear DNG share much of their noise
_FAINTEST = SensorNoise(1e-7, 1e-11)


def measure_sensor_noise(sensor: Sensor) -> SensorNoise:
    blocks = to_light(_usable(_blocks(sensor))).astype(float)
    if len(blocks) < _LEAST_BLOCKS:
        return _FAINTEST
    colours = site_colours(sensor.pattern or ((0,),), _SIDE, _SIDE).ravel()
    # Directions that were fitted to a block would be quiet by chance too, so two halves swap theirs.
    halves = blocks[::2], blocks[1::2]
    readings = [_readings(own, other, colours) for own, other in (halves, halves[::-1])]
    return _fitted(*_flattest(*np.concatenate(readings, 1)))


def _blocks(sensor: Sensor) -> NDArray[np.uint16]:
    """From all over the sensor, each as a row of the samples of one channel."""
    height, width, channels = sensor.samples.shape
    stride = _DEMOSAICED_STRIDE if channels > 1 else 1
    span = _SIDE * stride
    if min(height, width) < span:
        return np.empty((0, _SIDE**2), np.uint16)
    step = _SIDE * int(np.ceil(np.sqrt(sensor.samples.size / _SIDE**2 / _MOST_BLOCKS)))
    windows = np.lib.stride_tricks.sliding_window_view(sensor.samples, (span, span), (0, 1))
    return windows[::step, ::step, :, ::stride, ::stride].reshape(-1, _SIDE**2)


def _usable(blocks: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Without borders, and without clipped blocks if enough others are left: they have lost noise."""
    lowest, highest = blocks.min(1), blocks.max(1)
    floor = BLACK if lowest.min(initial=WHITE) >= BLACK else 0
    varies = (np.diff(np.sort(blocks, 1)) > 0).sum(1) > 2
    is_whole = varies & (lowest > floor) & (highest < WHITE)
    usable: NDArray[np.uint16] = blocks[is_whole if is_whole.sum() >= 4 * _LEAST_BLOCKS else varies]
    return usable


def _readings(blocks: Values, others: Values, colours: NDArray[np.uint8]) -> Values:
    """For each of `blocks`: its light, and its variance in the quiet directions and in the rest."""
    is_alike = colours[:, None] == colours
    to_means = is_alike / is_alike.sum(0)
    basis = np.linalg.eigh(to_means)[1][:, : -len(set(colours))]  # of all that leaves the means alone
    spread = others @ basis
    directions = basis @ np.linalg.eigh(spread.T @ spread)[1]
    squares, quiet = (blocks @ directions) ** 2, np.s_[:, :_QUIET_DIRECTIONS]
    light = blocks @ (to_means @ (directions[quiet] ** 2).mean(1))
    return np.stack([light, squares[quiet].mean(1), squares[:, _QUIET_DIRECTIONS:].mean(1)])


def _flattest(light: Values, variance: Values, detail: Values) -> tuple[Values, Values, Values]:
    """For each step of brightness: the light and the variance of its flattest blocks, and their detail."""
    steps = np.array_split(np.argsort(light), min(_BRIGHTNESS_STEPS, len(light) // _LEAST_BLOCKS))
    points = []
    for step in steps:
        flat = step[np.argsort(detail[step])[: max(4, round(len(step) * _FLAT_SHARE))]]
        points.append((light[flat].mean(), variance[flat].mean(), detail[flat].mean()))
    lights, variances, details = np.transpose(points)
    return lights.clip(0), variances.clip(_FAINTEST.read), details


def _fitted(light: Values, variance: Values, detail: Values) -> SensorNoise:
    """The line under the points. Detail can only raise one, so a point above the line counts for less."""
    trust = (variance / detail.clip(variance)) ** 0.5
    offsets = np.geomspace(1e-4, 3, 60)[:, None]  # the light at which shot noise equals read noise
    shots = np.log(variance / (light + offsets))
    misses = shots[:, None] - shots[:, :, None]  # by offset, by the point that the line meets, by point
    costs = (np.where(misses > 0, 0.4 * np.log1p(misses.clip(0)), -misses) * trust).sum(2)
    # Where the light varies too little to tell, read noise is usually about two electrons.
    costs += 0.01 * abs(np.log(offsets / 4) - shots)
    offset, point = np.unravel_index(costs.argmin(), costs.shape)
    shot = float(np.exp(shots[offset, point]))
    return SensorNoise(shot, shot * float(offsets[offset, 0]))
