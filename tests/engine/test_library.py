"""`restore` in other people's programs, with their processes, torch settings and kinds of array."""

import multiprocessing
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

import grainless
from grainless import GrainlessError
from grainless.backends.fast.compiler import Processor
from grainless.backends.fast.layers import FastConv
from scenes import noisy, psnr, scene

CLEAN = scene()
NOISY = noisy(CLEAN)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_forked_after_a_first_call_restores_too():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        torch.ones(1_000_000).exp()  # which starts this thread's OpenMP pool
        expected = grainless.restore(NOISY), grainless.estimate_noise(NOISY)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert (pool.apply_async(grainless.restore, [NOISY]).get(60) == expected[0]).all()
            assert pool.apply_async(grainless.estimate_noise, [NOISY]).get(60) == expected[1]
    finally:
        torch.set_num_threads(threads)


def test_torchs_default_type_does_not_matter(tmp_path):
    torch.save(nn.Sequential(nn.Conv2d(3, 16, 3), nn.Conv2d(16, 3, 3)).state_dict(), tmp_path / "theirs.pth")
    pixels = np.dstack([NOISY, 255 * (CLEAN[..., :1] > 100).astype(np.uint8)])[:48, :56]
    np.save(tmp_path / "pixels.npy", pixels)
    options = {"task": "denoise,sharpen", "model": {"sharpen": str(tmp_path / "theirs.pth")}, "scale": 3}
    code = (  # in a new process, which has loaded and prepared no model yet
        "import grainless, numpy, torch; torch.set_default_dtype(torch.float64)\n"
        f"numpy.save('result.npy', grainless.restore(numpy.load('pixels.npy'), **{options!r}))\n"
        "assert torch.get_default_dtype() == torch.float64"
    )
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", code], cwd=tmp_path, check=True)
    assert (
        np.abs(np.load(tmp_path / "result.npy") - grainless.restore(pixels, **options).astype(int)).max() <= 1
    )


@pytest.mark.skipif(Processor.host().lanes < 8, reason="with narrow vectors, torch may be chosen")
@pytest.mark.parametrize("model", ["photo", "dncnn-b"])
@pytest.mark.parametrize("pixels", [NOISY, NOISY / 255], ids=["8 bits", "floats"])
def test_the_fast_layers_do_the_work(monkeypatch, model, pixels):
    sizes, real = [], FastConv.forward
    monkeypatch.setattr(FastConv, "forward", lambda *a: sizes.append((out := real(*a)).shape[2]) or out)
    grainless.restore(pixels, model=model, device="cpu")
    assert sum(size >= len(pixels) // 2 for size in sizes) >= 5  # and not only on the small probe


def test_the_callers_autocast_and_default_device_do_not_matter():
    with torch.autocast("cpu"), torch.device("meta"):
        result = grainless.restore(NOISY)
    assert (result == grainless.restore(NOISY)).all()


@pytest.mark.parametrize("function", [grainless.restore, grainless.estimate_noise])
@pytest.mark.parametrize(
    "pixels",
    [NOISY.astype(float), NOISY * np.float32(0.999), (NOISY // 12).astype(float), NOISY * 257.0],
    ids=["whole", "not whole", "dark", "16 bits"],
)
def test_floats_on_a_larger_scale_are_refused(function, pixels):
    with pytest.raises(GrainlessError, match="from 0 to 255"):
        function(pixels)


@pytest.mark.parametrize("brightest", [8, 255, 60_000])
def test_one_bright_highlight_changes_nothing_else(brightest):
    pixels = NOISY / 255
    usual = grainless.restore(pixels)
    pixels[40, 60] = brightest
    result = grainless.restore(pixels)
    assert result[40, 60] == pytest.approx([brightest] * 3, abs=2)
    result[38:43, 58:63] = usual[38:43, 58:63]
    assert psnr(result, usual, 1) > 45


def test_hdr_floats_are_denoised_in_their_own_range():
    clean = CLEAN / 255 * np.linspace(0.5, 6, 128)[:, None]
    pixels = clean + np.random.default_rng(0).normal(0, 0.05, clean.shape)
    result = grainless.restore(pixels)
    assert result.mean() == pytest.approx(clean.mean(), rel=0.01)
    assert psnr(result, clean, 1) > psnr(pixels, clean, 1) + 3
