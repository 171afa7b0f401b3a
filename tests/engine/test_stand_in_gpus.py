"""Faults of real GPUs, shown to the library by a torch that only claims to have one."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import grainless

PIXELS = np.random.default_rng(0).integers(90, 160, (48, 64, 3), np.uint8)
pytestmark = pytest.mark.skipif(
    torch.cuda.is_available() or torch.backends.mps.is_available(), reason="there is a real GPU"
)


@pytest.mark.parametrize("kind", [torch.cuda, torch.backends.mps], ids=["cuda", "mps"])
def test_a_gpu_that_torch_cannot_use_falls_back_with_one_warning(monkeypatch, kind):
    expected = grainless.restore(PIXELS, task="denoise", device="cpu")
    monkeypatch.setattr(kind, "is_available", lambda: True)
    with pytest.warns(UserWarning, match="the CPU has taken over") as said:
        assert np.abs(grainless.restore(PIXELS, task="denoise").astype(int) - expected).max() <= 1
    assert len([warning for warning in said if "GPU" in str(warning.message)]) == 1


@pytest.mark.filterwarnings("error:The GPU")
def test_one_thread_drives_mps_whoever_asks(monkeypatch):
    drivers, together = set(), threading.Barrier(2)

    def on_the_cpu(value):
        if isinstance(value, torch.device) and value.type == "mps":
            drivers.add(threading.current_thread())
            return torch.device("cpu")
        return value

    def redirect(owner, name):
        real = getattr(owner, name)

        def call(*args, **kwargs):
            return real(*map(on_the_cpu, args), **{key: on_the_cpu(each) for key, each in kwargs.items()})

        monkeypatch.setattr(owner, name, call)

    def restore(_):
        together.wait(60)
        return grainless.restore(PIXELS, model="cdncnn-b", device="mps")

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    redirect(torch.Tensor, "to")
    redirect(torch, "full")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(restore, range(2))
    assert len(drivers) == 1 and (first == second).all()
