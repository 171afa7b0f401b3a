import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grainless.damage import blur, camera, noise
from grainless.damage.demosaicing import demosaic_along_edges, demosaic_linearly
from grainless.damage.mixes import MIXES
from grainless.damage.patterns import with_pattern
from grainless.damage.random_fields import blurred, white_noise
from grainless.training.samples import Layout, damaging

SHARES = list(dict.fromkeys(share for mix in MIXES.values() for share in mix))
seeds = st.integers(0, 2**32).map(np.random.default_rng)


def mottled():
    """Detail everywhere, so that a shift of one pixel shows."""
    texture = blurred(white_noise(np.random.default_rng(0), 1, 128, 128), 1.5)
    return (128 + 50 * texture / texture.std()).clip(0, 255).astype(np.uint8).transpose(1, 2, 0).repeat(3, 2)


@pytest.mark.parametrize("share", SHARES)
@pytest.mark.parametrize("channels", [1, 3])
def test_every_kind_of_damage_is_finite_and_in_register(share, channels):
    source, shifts = damaging([mottled()], (share,)), [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]
    errors = np.zeros(len(shifts))
    for seed in range(8):
        damaged, clean, *_ = source(Layout(2, channels, 40), np.random.default_rng(seed))
        assert (damaged.shape, damaged.dtype) == (clean.shape, np.float32)
        assert abs(damaged.mean() - clean.mean()) < 0.06 and np.std(damaged - clean) < 0.4
        errors += [np.var((damaged - np.roll(clean, shift, (1, 2)))[:, 1:-1, 1:-1]) for shift in shifts]
    assert errors.argmin() == 0


@given(seeds, st.sampled_from([1, 3]), st.integers(32, 70), st.integers(32, 200))
def test_a_pattern_is_a_picture_of_the_photos_size(rng, channels, height, width):
    pattern = with_pattern(np.full((channels, height, width), 0.5, np.float32), rng)
    assert (pattern.shape, pattern.dtype) == ((3, height, width), np.float32)
    assert 0 <= pattern.min() <= pattern.max() <= 1


@pytest.mark.parametrize(
    ("kernel", "variance"),
    [
        (blur.gaussian_kernel(1.3), 2 * 1.3**2),
        (blur.disc_kernel(2.5), 2.5**2 / 2 + 1 / 6),
        (blur.streak_kernel(6, 0.7), 6**2 / 12 + 1 / 3),
    ],
)
def test_a_blur_spreads_a_point_as_far_as_it_says_and_does_not_move_it(kernel, variance):
    point = np.zeros((1, 31, 31), np.float32)
    point[0, 15, 15] = 1
    spread, offsets = blur.convolved(point, kernel)[0], np.indices((31, 31)) - 15
    assert spread.sum() == pytest.approx(1, abs=1e-4)
    assert (spread * offsets).sum((1, 2)) == pytest.approx([0, 0], abs=1e-3)
    assert (spread * offsets**2).sum() == pytest.approx(variance, rel=0.03)


@given(seeds)
def test_demosaicing_keeps_a_plain_colour(rng):
    colour = np.ones((3, 16, 24), np.float32) * np.float32([0.2, 0.5, 0.7])[:, None, None]
    assert demosaic_along_edges(colour, colour[1], rng) == pytest.approx(colour, abs=1e-4)
    assert demosaic_linearly(colour, rng).mean((1, 2)) == pytest.approx(colour[:, 0, 0], abs=0.08)


@given(seeds)
def test_gamut_mapping_peppers_deep_blue_with_black_and_keeps_its_light(rng):
    light = np.ones((3, 64, 64), np.float32) * np.float32([0, 0.006, 0.07])[:, None, None]
    noisy = camera._gamut_mapped(light, 0.008 * white_noise(rng, 3, 64, 64), rng)
    assert noisy.min() >= 0 and (noisy.max(0) < 1e-4).mean() > 0.02
    assert noisy.mean((1, 2)) == pytest.approx(light[:, 0, 0], abs=1e-3)


@given(seeds)
def test_varying_noise_keeps_its_level(rng):
    assert noise.varying(white_noise(rng, 3, 64, 192), rng).std() == pytest.approx(1, abs=0.05)
