"""Demosaicing, measuring noise, mending hot pixels and developing, with no files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grainless.core.mosaics import BAYER, XTRANS, shifted
from grainless.core.sensor import Sensor, exposed, rounded_counts, to_light
from grainless.core.sensor_noise import SensorNoise
from grainless.core.tiles import Rect, split
from grainless.pipeline.hot_pixels import mend_hot_pixels
from grainless.pipeline.raw_noise import measure_sensor_noise
from negatives import BALANCE, filtered, light, shot

patterns = st.builds(shifted, st.sampled_from([BAYER, XTRANS]), st.integers(0, 5), st.integers(0, 5))


def sensor_of(samples, pattern):
    counts = rounded_counts(samples.astype(np.float32))
    return Sensor(
        counts, pattern, tuple(BALANCE), np.eye(3, dtype=np.float32), 0, Rect(0, 0, *counts.shape[:2])
    )


@given(patterns, st.integers(6, 40), st.integers(6, 40))
def test_a_flat_colour_is_demosaiced_to_itself(pattern, height, width):
    flat = np.broadcast_to([0.1, 0.4, 0.02], (height, width, 3))
    sensor = sensor_of(filtered(flat, pattern), pattern)
    assert abs(to_light(sensor.plain(sensor.area)).transpose(1, 2, 0) - flat).max() < 1e-4


@given(patterns, st.integers(9, 30))
def test_tiles_of_a_mosaic_join_without_seams(pattern, side):
    sensor = sensor_of(shot(filtered(light(41, 53), pattern)), pattern)
    whole = sensor.plain(sensor.area)
    for tile in split(sensor.area, side):
        assert abs(sensor.plain(tile) - whole[:, *tile.slices]).max() < 0.1


@given(st.floats(1e-6, 0.05), st.floats(0, 1e-3))
def test_stabilising_can_be_undone_below_black_too(electron, read):
    noise, values = SensorNoise(electron, read), np.linspace(-0.06, 1, 50, dtype=np.float32)
    assert abs(noise.destabilise(noise.stabilise(values)) - values).max() < 1e-5


@pytest.mark.parametrize("pattern", [BAYER, shifted(XTRANS, 1, 2), None])
@pytest.mark.parametrize("electron", [5e-5, 1e-3, 1e-2])
def test_the_noise_is_found_at_every_brightness(pattern, electron):
    rgb = light(192, 240) * np.linspace(0.05, 2, 240)[:, None]
    samples = shot(filtered(rgb, pattern) if pattern else rgb, electron)
    samples[:30], samples[30:60] = 1, 0  # a burnt-out sky and a border
    found = measure_sensor_noise(sensor_of(samples, pattern))
    for level in np.quantile(rgb, [0.1, 0.5, 0.9]):
        true = electron * level + (2 * electron) ** 2
        assert ((found.shot * level + found.read) / true) ** 0.5 == pytest.approx(1, abs=0.13)


@given(patterns | st.none())
def test_hot_and_dead_pixels_are_mended_and_stars_are_not(pattern):
    sky = np.random.default_rng(0).normal(0.5, 0.01, (40, 60)).astype(np.float32)
    rows, columns = np.indices(sky.shape)
    for row, column, peak in ((10, 10, 0.1), (11, 21, 0.5), (30, 31, 5)):
        sky += peak * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / (2 * 0.6**2))
    faults = ([0, 20, 39, 25], [0, 45, 30, 59])
    mended = sky.copy()
    mended[faults] = 1, 0, 2, 0.8
    mend_hot_pixels(mended, pattern, 0.01)
    assert abs(mended[faults] - 0.5).max() < 0.03
    mended[faults] = sky[faults]
    assert (mended == sky).all()


def test_highlights_roll_off_to_white():
    ramp = (np.linspace(0, 2.5, 200)[:, None, None] / BALANCE).clip(0, 1)  # green clips long before red
    sensor = sensor_of(ramp, None)
    developed = sensor.develop(sensor.samples)[:, 0]
    assert np.ptp(developed, 1).max() < 0.002 and (np.diff(developed[:79, 1]) > 0).all()
    assert developed[0].max() == 0 and developed[-1].min() > 0.999


def test_the_viewing_exposure_is_that_of_more_light():
    dim, bright = (sensor_of(light() * gain, None) for gain in (0.1, 0.4))
    assert abs(exposed(dim.develop(dim.samples), 2) - bright.develop(bright.samples)).max() < 0.005
