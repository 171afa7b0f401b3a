"""Steps in a stack: their order, their own models, strengths and masks, and grain."""

import itertools
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grainless
from grainless import GrainlessError
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.core.tiles import Rect
from grainless.networks import DnCNN, MultiScale
from grainless.pipeline.arguments import by_step, settings_from
from grainless.pipeline.grain import white_noise
from scenes import noisy, saved, scene, small_dncnn

NOISY = noisy(scene(64, 80))
FLOATS = NOISY / np.float32(255)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """For each step, a model that changes a picture in its own way."""
    folder = tmp_path_factory.mktemp("models")
    return {
        step: saved(folder / f"{step}.safetensors", small_dncnn(3, seed=n)) for n, step in enumerate(Step)
    }


@pytest.mark.parametrize("steps", [*itertools.combinations(Step, 2), tuple(Step)], ids="+".join)
def test_a_tiled_stack_is_its_steps_in_order_on_the_whole_picture(models, monkeypatch, steps):
    strengths = {step: 1.3 - 0.2 * n for n, step in enumerate(steps)}
    expected = FLOATS
    for step in steps:
        expected = grainless.restore(expected, task=step, model=models[step], strength=strengths[step])
    monkeypatch.setattr(DnCNN, "tile", 30)
    chosen = {step: models[step] for step in steps}
    stacked = grainless.restore(FLOATS, task=steps[::-1], model=chosen, strength=strengths)
    assert np.abs(stacked - expected).max() < 1e-5


def test_the_default_models_stack_without_seams(monkeypatch):
    pixels = noisy(scene(200, 216), 10)
    whole = grainless.restore(pixels, task="denoise,deblock")
    monkeypatch.setattr(MultiScale, "tile", 110)
    assert np.abs(grainless.restore(pixels, task="denoise,deblock").astype(int) - whole).max() <= 1


@pytest.mark.parametrize(
    ("options", "on", "automatic", "enlargement"),
    [
        ({}, "", True, 1),
        ({"scale": 4}, "upscale", True, 4),
        ({"task": "upscale"}, "upscale", False, 2),
        ({"task": "denoise"}, "denoise", False, 1),
        ({"task": "deblock", "scale": 3}, "deblock upscale", False, 3),
        ({"task": ["deblock", "denoise"]}, "denoise deblock", False, 1),
        ({"models": by_step("deblock")}, "deblock", False, 1),
        ({"models": by_step("upscale")}, "upscale", False, 2),
        ({"models": by_step("dncnn-3")}, "denoise", False, 1),
        ({"models": by_step("dncnn-3"), "scale": 3}, "upscale", False, 3),
        ({"models": by_step("photo"), "scale": 2}, "denoise upscale", False, 2),
        ({"models": by_step({"deblock": "dncnn-3"})}, "deblock", False, 1),
    ],
)
def test_which_steps_the_options_turn_on(options, on, automatic, enlargement):
    settings = settings_from(pytest.fail, **options)
    assert [step for step in Step if settings[step].on] == on.split()
    assert (settings.is_automatic, settings.enlargement) == (automatic, enlargement)


def test_a_model_with_no_step_named_serves_the_steps_that_it_is_for():
    settings = settings_from(pytest.fail, task="denoise,deblock", models=by_step("cdncnn-b"))
    assert [settings[step].model for step in settings.possible_steps] == ["cdncnn-b", None]


def test_a_scale_alone_enlarges():
    assert grainless.restore(NOISY[:20, :30], scale=4).shape == (80, 120, 3)


def test_a_setting_for_a_step_that_is_off_is_pointed_out():
    with pytest.warns(UserWarning, match="sharpen is off"):
        grainless.restore(NOISY, strength={"sharpen": 0.5})


def test_an_offset_is_added_to_the_level_found():
    found = grainless.estimate_noise(NOISY)
    for offset in (-4, 2.5):
        by_offset = grainless.restore(NOISY, noise=f"auto{offset:+}")
        assert (by_offset == grainless.restore(NOISY, noise=round(found + offset, 1))).all()
    assert (by_offset != grainless.restore(NOISY)).any()
    assert Settings(noise_offset=-5).noise_level(2) == 0


def test_a_mask_blends_between_the_picture_and_its_result(monkeypatch):
    monkeypatch.setattr(MultiScale, "tile", 48)
    mask = np.tile(np.linspace(-0.5, 1.5, 80).clip(0, 1), (64, 1))
    full, masked = (grainless.restore(FLOATS, task="denoise,deblock", mask=each) for each in (None, mask))
    assert np.abs(masked - (FLOATS + mask[..., None] * (full - FLOATS))).max() < 1e-6


@pytest.mark.parametrize(
    ("dtype", "white"), [(bool, 1), (np.uint8, 255), (np.uint16, 65535), (np.float32, 1)]
)
def test_where_a_mask_is_black_the_pixels_stay_exactly(dtype, white):
    mask = np.zeros((64, 80), dtype)
    mask[:, 50:] = white
    full, masked = (grainless.restore(NOISY, mask=each, grain=0.5) for each in (None, mask))
    assert (masked[:, :50] == NOISY[:, :50]).all() and (masked[:, 50:] == full[:, 50:]).all()


def test_a_step_can_have_a_mask_of_its_own(models):
    black = np.zeros((64, 80), bool)
    chosen = {step: models[step] for step in ("denoise", "sharpen")}
    masked = grainless.restore(NOISY, model=chosen, mask={"sharpen": black})
    assert (masked == grainless.restore(NOISY, model={"denoise": models["denoise"]})).all()


def test_upscaling_acts_under_a_black_mask():
    masked = grainless.restore(NOISY, scale=2, mask=np.zeros((64, 80), bool))
    assert (masked == grainless.restore(NOISY, task="upscale")).all()


def test_grain_is_fine_even_colourless_and_in_proportion_to_the_level():
    pixels = noisy(scene(128, 160)) / np.float32(255)
    grain = 255 * (grainless.restore(pixels, noise=20, grain=0.25) - grainless.restore(pixels, noise=20))
    assert np.ptp(grain, axis=2).max() < 1e-3 and abs(grain.mean()) < 0.1
    assert [half.std() for half in np.split(grain, 2)] == pytest.approx([5, 5], rel=0.05)
    assert abs((grain[1:] * grain[:-1]).mean()) < 0.03 * grain.var()


@given(st.integers(0, 500), st.integers(0, 500), st.integers(1, 100))
def test_grain_is_the_same_whichever_tile_asks_for_it(top, left, side):
    part = Rect(top, left, top + side, left + side)
    assert (white_noise(part) == white_noise(Rect(0, 0, 600, 600))[:, *part.slices]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mask": np.zeros((80, 64))}, "The mask is 64 × 80, and the picture 80 × 64"),
        ({"mask": "mask.png"}, "The mask cannot be used"),
        ({"mask": {"upscale": np.zeros((64, 80))}}, "takes no mask"),
        ({"strength": {"blur": 1}}, "must be one of denoise, deblock"),
        ({"task": []}, "at least one"),
        ({"task": 3}, "must be one of"),
        ({"noise": "auto*2"}, "auto\\+2"),
        ({"noise": "auto+99"}, "offset"),
        ({"grain": 2}, "grain"),
        ({"scale": 2.5}, "scale"),
        ({"model": 3}, "name or a path"),
        ({"model": {"upscale": "photo"}}, "is for denoise"),
    ],
)
def test_a_bad_setting_is_named(options, cause):
    with warnings.catch_warnings(action="error"), pytest.raises(GrainlessError, match=cause):
        grainless.restore(NOISY, **options)
