import json
import subprocess
import sys

import numpy as np
import pytest

import grainless
from grainless.scoring.metrics import ssim
from scenes import noisy, psnr, read, scene, write


def test_ssim_follows_its_definition():
    first, second = np.random.default_rng(0).random((2, 1, 11, 11), np.float32)
    taps = np.exp(-((np.arange(11) - 5) ** 2) / 4.5)
    (a, shared), (_, b) = np.cov(
        first.ravel(), second.ravel(), aweights=np.outer(taps, taps).ravel(), bias=True
    )
    x, y = (np.average(plane[0], weights=np.outer(taps, taps)) for plane in (first, second))
    expected = (2 * x * y + 1e-4) * (2 * shared + 9e-4) / (x * x + y * y + 1e-4) / (a + b + 9e-4)
    assert ssim(first, second) == pytest.approx(expected, abs=1e-5)


def test_evaluate_scores_pairs_as_a_table_or_json(tmp_path, command):
    clean = read(write(tmp_path / "clean" / "a.png", scene()))
    write(tmp_path / "noisy" / "a.png", noisy(clean))
    words = ("evaluate", tmp_path / "clean", "--noisy", tmp_path / "noisy")
    mean = json.loads(command(*words, "--json")[1])["mean"]
    assert mean["psnr_before"] == pytest.approx(psnr(noisy(clean), clean), abs=1e-3)
    assert mean["psnr"] > mean["psnr_before"] + 10 and mean["ssim"] > mean["ssim_before"]
    assert f"{mean['psnr']:.2f}" in command(*words)[1]


def test_evaluate_makes_noise_in_a_process_of_its_own(tmp_path):
    write(tmp_path / "a.png", scene())
    words = [sys.executable, "-m", "grainless_app", "evaluate", tmp_path, "--sigma", "25", "--json"]
    assert json.loads(subprocess.check_output(words))["mean"]["psnr"] > 30


@pytest.mark.parametrize(
    ("folder", "damage", "published", "tolerance"),
    [("classic5", ("--quality", 10), 29.40, 0.03), ("set5", ("--scale", 3), 33.75, 0.10)],
)
def test_the_authors_weights_give_the_papers_figures(data, command, folder, damage, published, tolerance):
    _, out, _ = command(
        "evaluate", data / "test" / folder, *damage, "--model", data / "authors/model/DnCNN3.mat", "--json"
    )
    assert json.loads(out)["mean"]["psnr"] == pytest.approx(published, abs=tolerance)


@pytest.mark.parametrize(
    ("model", "folder", "damage", "least"),
    [
        ("dncnn-s25", "bsd68", ("--sigma", 25), 29.14),
        ("dncnn-b", "bsd68", ("--sigma", 50), 26.07),
        ("dncnn-3", "classic5", ("--quality", 10), 29.3),
        ("dncnn-3", "set5", ("--scale", 3), 33.29),
        ("deblock", "classic5", ("--quality", 10), 29.5),
        ("deblock", "live1", ("--quality", 30), 32.98),
        ("gaussian", "cbsd68", ("--sigma", 25), 31.23),
        ("upscale", "set5", ("--scale", 2), 37.35),
        ("upscale", "set5", ("--scale", 3), 33.8),
        ("upscale", "set5", ("--scale", 4), 31.7),
    ],
)
def test_the_bundled_weights_keep_their_scores(data, command, model, folder, damage, least):
    _, out, _ = command("evaluate", data / "test" / folder, *damage, "--model", model, "--json")
    assert json.loads(out)["mean"]["psnr"] > least


@pytest.mark.parametrize(
    ("weights", "channels"), [("GD_Color_Blind", 1), ("FDnCNN_color", 1), ("GD_Gray_Blind", 3)]
)
def test_the_authors_weights_denoise_the_other_kind_of_picture(data, weights, channels):
    clean = scene()[..., :channels]
    assert psnr(grainless.restore(noisy(clean), model=data / f"authors/model/{weights}.mat"), clean) > 31


def test_the_default_model_keeps_the_brightness_of_sparse_photons(data):
    folder = data / "own-data/confocal"
    restored = grainless.restore(read(folder / "noisy/fish.tif"))
    assert restored.mean() == pytest.approx(read(folder / "clean/fish.tif").mean(), abs=1.5)


def test_the_default_model_restores_real_photos(data, command):
    _, out, _ = command("evaluate", data / "real/cc15/clean", "--noisy", data / "real/cc15/noisy", "--json")
    scores = {image["name"]: image for image in json.loads(out)["images"]}
    assert scores["d800_iso6400_1.png"]["psnr"] > scores["d800_iso6400_1.png"]["psnr_before"] + 2
    assert json.loads(out)["mean"]["psnr"] > 38
