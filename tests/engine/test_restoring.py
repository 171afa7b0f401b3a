import io
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import grainless
import grainless_resources
from grainless import GrainlessError
from grainless.core.planes import LUMA
from grainless.core.tiles import Rect, split
from grainless.models.loading import load_model
from grainless.networks import DnCNN, MultiScale
from scenes import noisy, psnr, read, saved, scene, small_dncnn

CLEAN = scene()
NOISY = noisy(CLEAN)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {channels: saved(folder / f"{channels}.safetensors", small_dncnn(channels)) for channels in (1, 3)}


@given(
    st.integers(1, 3000),
    st.integers(1, 3000),
    st.sampled_from([64, 500]),
    st.sampled_from([1, 8]),
    st.integers(1, 9),
)
def test_tiles_cover_a_picture_exactly_once(height, width, side, alignment, threads):
    covered = np.zeros((height, width), np.uint8)
    for tile in split(Rect(0, 0, height, width), side, alignment, 16, threads):
        assert 0 < tile.area <= 1.5 * side**2 and tile.top % alignment == tile.left % alignment == 0
        covered[tile.slices] += 1
    assert (covered == 1).all()


@pytest.mark.parametrize(("name", "family", "tolerance"), [(3, DnCNN, 1e-4), ("photo", MultiScale, 1 / 255)])
def test_tiles_agree_with_torch_on_the_whole_picture(models, monkeypatch, name, family, tolerance):
    model, pixels = models.get(name, name), noisy(scene(264, 328), 40).astype(np.float32) / 255
    with torch.no_grad():
        residual = load_model(model).network(
            torch.tensor(pixels).permute(2, 0, 1)[None], torch.tensor([40 / 255])
        )
    monkeypatch.setattr(family, "tile", 100)
    tiled = grainless.restore(pixels, model=model, noise=40 if name == "photo" else None)
    assert np.abs(tiled - (pixels - residual[0].permute(1, 2, 0).numpy())).max() < tolerance


@pytest.mark.parametrize(("task", "scale"), [("deblock", None), ("upscale", 3)])
def test_tiles_leave_no_seams_with_alpha_or_upscaling(monkeypatch, task, scale):
    pixels = np.dstack([noisy(scene(150, 170), 5), 255 * (scene(150, 170, 1)[..., 0] > 110).astype(np.uint8)])
    whole = grainless.restore(pixels, task=task, scale=scale)
    monkeypatch.setattr(MultiScale, "tile", 100)
    assert np.abs(grainless.restore(pixels, task=task, scale=scale).astype(int) - whole).max() <= 1


@given(
    size=st.tuples(st.integers(1, 20), st.integers(1, 20)),
    channels=st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    dtype=st.sampled_from(["uint8", "uint16", ">u2", "float16", "float32", "float64"]),
    task=st.sampled_from(["denoise", "deblock", "upscale"]),
    model=st.sampled_from([None, 1, 3]),
    scale=st.integers(2, 4),
)
def test_any_array_comes_back_as_its_own_kind(models, size, channels, dtype, task, model, scale):
    white = 1 if "float" in dtype else np.iinfo(dtype).max
    pixels = np.full((*size, *channels), 0.5 * white, dtype)
    pixels.flags.writeable = False
    scale = scale if task == "upscale" else None
    result = grainless.restore(pixels[::-1], task=task, model=models.get(model), scale=scale)
    factor = scale or 1
    assert (result.shape, result.dtype) == ((size[0] * factor, size[1] * factor, *channels), pixels.dtype)
    assert np.abs(result / white - 0.5).max() < (0.15 if model else 0.02)


@pytest.mark.parametrize("task", ["denoise", "deblock", "upscale"])
@pytest.mark.parametrize("value", [0, 255])
def test_black_and_white_pictures_stay_so(task, value):
    assert (
        np.abs(grainless.restore(np.full((40, 1, 3), value, np.uint8), task=task).astype(int) - value).max()
        <= 1
    )


def test_noise_is_removed_in_colour_and_in_grey():
    assert psnr(grainless.restore(NOISY), CLEAN) > psnr(NOISY, CLEAN) + 10
    assert psnr(grainless.restore(NOISY[..., 1]), CLEAN[..., 1]) > psnr(NOISY, CLEAN) + 8


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("model", "sigma"),
    [*(("dncnn-s", sigma) for sigma in (15, 25, 50)), ("dncnn-b", 20), ("cdncnn-b", 20), ("dncnn-3", 20)],
)
def test_the_papers_networks_denoise_grey_and_colour(model, sigma, channels):
    clean = CLEAN[..., :channels]
    pixels = noisy(clean, sigma)
    assert psnr(grainless.restore(pixels, model=model), clean) > psnr(pixels, clean) + 10


@pytest.mark.parametrize("model", ["deblock", "dncnn-3"])
def test_jpeg_damage_is_removed(model):
    Image.fromarray(CLEAN).save(file := io.BytesIO(), "JPEG", quality=15)
    damaged = np.array(Image.open(file))
    assert psnr(grainless.restore(damaged, task="deblock", model=model), CLEAN) > psnr(damaged, CLEAN) + (
        1.5 if model == "deblock" else 0.3
    )


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("model", ["upscale", "dncnn-3"])
def test_upscaling_beats_the_bicubic(scale, model):
    clean = scene(96, 120)
    small = Image.fromarray(clean).resize((120 // scale, 96 // scale))
    result = grainless.restore(np.array(small), task="upscale", scale=scale, model=model)
    assert psnr(result, clean) > psnr(np.array(small.resize((120, 96))), clean) + (
        1 if model == "upscale" else 0.3
    )


@pytest.mark.parametrize("sigma", [5, 15, 30])
def test_auto_finds_the_level_even_in_a_wide_border(sigma):
    pixels = noisy(scene(160, 160), sigma)
    assert grainless.estimate_noise(pixels) == pytest.approx(sigma, rel=0.15)
    assert grainless.estimate_noise(np.pad(pixels, ((120, 120), (120, 120), (0, 0)))) == pytest.approx(
        sigma, rel=0.25
    )


def test_auto_is_the_same_as_setting_the_level_found():
    assert (grainless.restore(NOISY) == grainless.restore(NOISY, noise=grainless.estimate_noise(NOISY))).all()


def test_a_higher_level_removes_more():
    removed = [
        np.std(grainless.restore(NOISY, noise=level) - NOISY.astype(float))
        for level in (0, 2, 5, 10, 20, 50, 100)
    ]
    assert removed[0] == 0 and removed[1] < 0.3 * removed[4]
    assert all(less < more for less, more in itertools.pairwise(removed))


@pytest.mark.parametrize("sigma", [0, 25])
def test_a_level_above_the_real_one_smooths_more(sigma):
    sample = noisy(read(grainless_resources.SAMPLE)[150:400, 200:500], sigma)
    levels = (3, 12, 20, 30, 40, 50, 60, 80, 100)
    results = [grainless.restore(sample, noise=level).astype(float) for level in levels]
    roughness = [np.abs(np.diff(result, axis=0)).mean() for result in results]
    assert all(rough > smooth for rough, smooth in itertools.pairwise(roughness))


def test_a_clean_picture_is_left_alone():
    result = grainless.restore(CLEAN)
    assert psnr(result, CLEAN) > 45 and np.abs(result.mean((0, 1)) - CLEAN.mean((0, 1))).max() < 0.5


def test_floats_are_neither_clipped_nor_rescaled():
    pixels = NOISY / 255
    pixels[10:30, 10:30], pixels[50:70, 50:70] = 1.6, -0.4
    result = grainless.restore(pixels)
    assert result[20, 20, 0] == pytest.approx(1.6, abs=0.1) and result[60, 60, 0] == pytest.approx(
        -0.4, abs=0.1
    )
    assert (grainless.restore(pixels, strength=0) == pixels).all()


def test_brightness_and_colour_have_their_own_strengths():
    pixels = NOISY / 255
    full, brightness, colour = (
        grainless.restore(pixels, strength=first, colour_strength=second) - pixels
        for first, second in ((1, 1), (1, 0), (0, 1))
    )
    assert np.allclose(brightness + colour, full, atol=1e-6)
    assert np.abs(colour @ LUMA).max() < 1e-6 and np.ptp(brightness, axis=2).max() < 1e-6
    assert np.allclose(grainless.restore(pixels, strength=0.5) - pixels, full / 2, atol=1e-6)


def test_hidden_colours_leave_no_fringe():
    pixels = np.zeros((24, 24, 4), np.uint8)
    pixels[..., 1] = 255
    pixels[6:18, 6:18] = (200, 60, 60, 255)
    result = grainless.restore(pixels, task="upscale", scale=4)
    assert np.abs(result[result[..., 3] > 0][:, :3].astype(int) - (200, 60, 60)).max() <= 3
    assert (grainless.restore(pixels, noise=10)[..., 3] == pixels[..., 3]).all()


def test_restoring_from_several_threads_leaves_torch_as_it_was(monkeypatch):
    monkeypatch.setattr(MultiScale, "tile", 64)
    threads, before, found = threading.active_count(), torch.get_num_threads(), []
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(grainless.restore, [NOISY] * 12)
    assert all((other == first).all() for other in others)
    later = threading.Thread(target=lambda: found.append(torch.get_num_threads()))
    later.start()
    later.join()
    assert (threading.active_count(), torch.get_num_threads(), found) == (threads, before, [before])


@pytest.mark.parametrize(
    ("pixels", "options", "cause"),
    [
        ([[1]], {}, "NumPy array"),
        (np.zeros((4, 4), np.int64), {}, "uint8, uint16 or float"),
        (np.zeros((0, 4)), {}, "H×W"),
        (np.zeros((3, 40, 40)), {}, "1 to 4 channels"),
        (np.full((4, 4), np.nan), {}, "NaN"),
        (np.broadcast_to(np.uint8(0), (6000, 6000)), {"task": "upscale", "scale": 4}, "limit"),
        (NOISY, {"task": "blur"}, "task"),
        (NOISY, {"scale": 5}, "scale"),
        (NOISY, {"noise": -1}, "noise level"),
        (NOISY, {"strength": float("nan")}, "strength"),
        (NOISY, {"model": "missing"}, "neither a file nor a model"),
        (NOISY, {"model": "deblock", "task": "denoise"}, "is for deblock"),
    ],
)
def test_bad_input_is_named(pixels, options, cause):
    with pytest.raises(GrainlessError, match=cause):
        grainless.restore(pixels, **options)
