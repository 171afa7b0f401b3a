"""What Auto finds in a picture, and what it then does."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import grainless
import grainless_resources
from grainless.core.jobs import finish
from grainless.core.picture import Picture
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.pipeline.jpeg_damage import quantisation_step
from grainless.pipeline.restoration import Restoration
from scenes import noisy, psnr, read, scene

PHOTO = np.array(Image.fromarray(read(grainless_resources.SAMPLE)).reduce(2))[:256, :320]


def jpeg(pixels, quality):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    return read(file)


def chosen(pixels, settings=None, **facts):
    return Restoration(replace(Picture.from_array(pixels), **facts), settings or Settings(), pytest.fail)


@pytest.mark.parametrize(("quality", "step"), [(10, 62), (30, 21), (50, 12), (75, 6)])
def test_the_pixels_alone_tell_a_jpegs_quantisation(quality, step):
    assert quantisation_step(Picture.from_array(jpeg(PHOTO, quality))) == pytest.approx(step, rel=0.1)


@pytest.mark.parametrize(
    "afterwards",
    [
        lambda pixels: pixels[3:, 5:],
        lambda pixels: np.rot90(pixels[:-3, :-6]),
        lambda pixels: jpeg(pixels, 92),
        lambda pixels: jpeg(pixels[5:, 2:], 90),
        lambda pixels: pixels * np.uint16(257),
        lambda pixels: np.array(Image.fromarray(pixels).convert("L")),
    ],
    ids=["cropped", "turned", "saved again", "cropped and saved again", "16 bits", "grey"],
)
def test_jpeg_damage_is_found_whatever_was_done_since(afterwards):
    assert quantisation_step(Picture.from_array(afterwards(jpeg(PHOTO, 30)))) == pytest.approx(21, rel=0.1)


@pytest.mark.parametrize(
    "pixels",
    [
        PHOTO,
        noisy(PHOTO),
        jpeg(PHOTO, 92),
        PHOTO[:40, :50].repeat(8, 0).repeat(8, 1),
        np.tile(PHOTO[100:108, 100:108], (30, 30, 1)),
        np.zeros((100, 100), np.uint8),
    ],
    ids=["a photo", "noisy", "a good JPEG", "large pixels", "a pattern", "black"],
)
def test_what_shows_no_jpeg_damage_is_not_deblocked(pixels):
    assert chosen(pixels).steps == [Step.DENOISE]


@pytest.mark.parametrize(("step", "share"), [(2, 0), (4, 0.5), (12, 1)])
def test_a_files_table_counts_where_the_pixels_tell_nothing(step, share):
    pixels = noisy(PHOTO[:16, :16])
    restoration = chosen(pixels, Settings(noise=0), quantisation=(step,) * 64)
    assert restoration.deblocking == share
    expected = grainless.restore(pixels, task="deblock", strength=share)
    assert (finish(restoration.run()).picture.pixels == expected).all()


def test_a_clean_jpeg_is_left_to_the_deblocker():
    pixels = jpeg(scene(200, 240), 30)
    assert chosen(pixels).description == (
        "denoise (auto), model photo, noise level 0 (auto), strength 1; "
        "deblock (auto), model deblock, strength 1"
    )
    assert (grainless.restore(pixels) == grainless.restore(pixels, task="deblock")).all()
    assert chosen(pixels, Settings(noise=7)).noise == 7


def test_a_noisy_jpeg_gets_both_steps_and_gains_from_each():
    pixels = jpeg(noisy(clean := scene(160, 160), 12), 40)
    both = grainless.restore(pixels)
    assert (both == grainless.restore(pixels, task=("denoise", "deblock"))).all()
    for task in ("denoise", "deblock"):
        assert psnr(both, clean) > psnr(grainless.restore(pixels, task=task), clean)


def test_a_jpeg_is_deblocked_before_it_is_enlarged():
    small = jpeg(np.array(Image.fromarray(clean := scene(320, 320)).reduce(2)), 30)
    alone = grainless.restore(small, task="upscale")
    assert psnr(grainless.restore(small, scale=2), clean) > psnr(alone, clean) + 0.1


@pytest.mark.parametrize("task", [None, "denoise,deblock"])
def test_a_dithered_picture_is_left_alone(task):
    dots = np.array(Image.fromarray(PHOTO).convert("1").convert("L"))
    assert (grainless.restore(dots, task=task) == dots).all()
    assert "dots" in chosen(dots).description
    assert (grainless.restore(dots, model="dncnn-b") != dots).any()


def test_real_noise_under_jpeg_damage_gets_both_steps(data):
    scores = [
        psnr(grainless.restore(jpeg(read(path), 50)), read(data / "real/cc15/clean" / path.name))
        for path in (data / "real/cc15/noisy").iterdir()
    ]
    assert np.mean(scores) >= 37.3
