"""What the default models keep, remove and recover, on pictures with a known truth."""

import numpy as np
import pytest

import grainless
from grainless.core.planes import to_pixels, to_planes
from grainless.damage.camera import gamut_mapped_raw
from grainless.scoring.protocol import damage
from scenes import noisy, psnr, read, scene

ROWS, COLUMNS = np.indices((128, 128, 1))[:2]


def colour(grey):
    return grey.repeat(3, 2).round().clip(0, 255).astype(np.uint8)


def detail_kept(result, truth):
    result, truth = (pixels - pixels.mean() for pixels in (result, truth))
    return (result * truth).sum() / (truth**2).sum()


def test_faint_stars_stay():
    places = [(row, column) for row in range(10, 60, 15) for column in range(10, 120, 15)]
    sky = colour(20 + sum(60 * np.exp(-((ROWS - y) ** 2 + (COLUMNS - x) ** 2) / 2) for y, x in places))
    assert detail_kept(grainless.restore(noisy(sky, 6)), sky) > 0.85


@pytest.mark.parametrize("period", [3, 5, 7])
def test_most_of_a_weave_as_faint_as_the_noise_stays(period):
    threads = (0.8 * ROWS + 0.6 * COLUMNS, 0.6 * ROWS - 0.8 * COLUMNS)
    cloth = colour(60 + 5 * sum(np.sin(2 * np.pi / period * across) for across in threads))
    assert detail_kept(grainless.restore(noisy(cloth, 5)), cloth) > 0.6


def test_black_specks_in_deep_blue_leave_no_worms():
    blue = np.ones((3, 128, 128), np.float32) * np.float32([0, 0.08, 0.3])[:, None, None]
    exported = to_pixels(gamut_mapped_raw(blue, np.random.default_rng(0)), np.uint8)
    result = grainless.restore(exported, noise=15)  # the rest of such a photo is less noisy
    assert result[..., 2].std() < 0.12 * exported[..., 2].std()


def test_the_reported_textures_are_kept(data):
    code, stars, truth = (
        read(data / f"files/reported/{name}.png") for name in ("code", "stars", "stars_truth")
    )
    assert psnr(grainless.restore(code), code) > 42
    result = grainless.restore(stars)
    assert detail_kept(result, truth) > 0.8 and psnr(result, truth) > psnr(stars, truth) + 7


@pytest.mark.parametrize("blur", ["soft", "misfocused", "shaken"])
def test_sharpening_undoes_blur(blur):
    squares = colour(np.where((ROWS // 16 + COLUMNS // 16) % 2, 180.0, 70.0))
    blurred = to_pixels(damage(to_planes(squares), "sharpen", blur).damaged, np.uint8)
    result = grainless.restore(blurred, task="sharpen")
    assert psnr(result, squares) > psnr(blurred, squares) + 7
    assert np.quantile(result, [0.01, 0.99]) == pytest.approx([70, 180], abs=10 if blur == "soft" else 15)


def test_sharpening_leaves_a_sharp_picture_alone():
    assert psnr(grainless.restore(scene(), task="sharpen"), scene()) > 40
