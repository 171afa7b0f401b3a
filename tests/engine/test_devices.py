import copy
import warnings

import numpy as np
import pytest
import torch

import grainless
from grainless.backends import runner
from grainless.backends.backend import Backend, FastCpu, Gpu
from grainless.backends.devices import CPU, choose_device
from grainless.damage.mixes import MIXES
from grainless.models.loading import load_model
from grainless.training.plan import Plan
from grainless.training.samples import Layout, damaging, draw_batch
from grainless.training.step import Learner
from scenes import noisy, scene

PIXELS = noisy(scene(280, 300))
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_present_is_chosen(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device().type == chosen


def test_a_missing_device_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(grainless.GrainlessError, match="No CUDA"):
        grainless.restore(PIXELS, device="cuda")


@pytest.fixture
def restore_with(monkeypatch):
    """Restores on a stand-in GPU, whose answers pass through `fault`. Gives the warnings."""
    expected, real = grainless.restore(PIXELS, task="denoise", device="cpu"), Backend.run

    def restore(fault, cpu_too=False, half_only=False):
        def run(backend, network, damaged, *rest):
            with torch.autocast("cpu", enabled=False):
                answer = real(FastCpu(), network, damaged, *rest)
            is_faulty = backend.half or not half_only if isinstance(backend, Gpu) else cpu_too
            return fault(damaged, answer) if is_faulty else answer

        monkeypatch.setattr(runner, "backend_for", lambda network, device, half: Gpu(CPU, half))
        monkeypatch.setattr(Backend, "run", run)
        with warnings.catch_warnings(record=True, action="always") as said:
            assert np.abs(grainless.restore(PIXELS, task="denoise").astype(int) - expected).max() <= 1
        return [str(warning.message) for warning in said]

    return restore


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging"),
        NotImplementedError("The operator is not implemented for the MPS device"),
        AssertionError("Torch not compiled with CUDA enabled"),
        TypeError("Cannot convert a MPS Tensor to float64"),
    ],
)
def test_any_failure_of_a_gpu_falls_back_with_one_warning(restore_with, error):
    def fault(damaged, residual):
        raise error

    (said,) = restore_with(fault)
    assert str(error).splitlines()[0] in said and "the CPU has taken over" in said


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
@pytest.mark.parametrize(("room", "last_word"), [(250 * 250, "smaller tiles"), (0, "the CPU has taken over")])
def test_a_full_gpu_gets_smaller_tiles_and_then_the_cpu(restore_with, error, room, last_word):
    def fault(damaged, residual):
        if damaged[0, 0].numel() > room:
            raise error
        return residual

    (said,) = restore_with(fault)
    assert last_word in said


BROKEN = [
    (lambda damaged, residual: residual * torch.nan, "not numbers"),
    (lambda damaged, _: damaged, "black"),
]


@pytest.mark.parametrize(("fault", "cause"), BROKEN)
def test_a_broken_answer_from_the_gpu_is_done_again_on_the_cpu(restore_with, fault, cause):
    (said,) = restore_with(fault)
    assert cause in said and "CPU" in said


@pytest.mark.parametrize(("fault", "cause"), BROKEN)
def test_a_gpu_that_fails_in_half_precision_goes_on_in_full(restore_with, fault, cause):
    (said,) = restore_with(fault, half_only=True)
    assert cause in said and "full precision" in said


@pytest.mark.parametrize(("fault", "cause"), BROKEN)
def test_a_broken_answer_from_the_cpu_is_an_error(restore_with, fault, cause):
    with pytest.raises(grainless.GrainlessError, match=cause):
        restore_with(fault, cpu_too=True)


@needs_cuda
@pytest.mark.parametrize("task", ["denoise", "deblock", "upscale"])
def test_cuda_restores_as_the_cpu_does(task):
    cpu, cuda = (grainless.restore(PIXELS / 255, task=task, device=device) for device in ("cpu", "cuda"))
    assert np.abs(cpu - cuda).max() < 1 / 255
    cpu, cuda = (grainless.restore(PIXELS, task=task, device=device) for device in ("cpu", "cuda"))
    assert np.abs(cpu.astype(int) - cuda).max() <= 1


@needs_cuda
def test_cuda_takes_the_same_training_step_as_the_cpu():
    losses, gradients = [], []
    for device in map(torch.device, ("cpu", "cuda")):
        model = copy.deepcopy(load_model("photo"))
        batch = draw_batch(
            damaging([scene()], MIXES["photo"]), 4, Layout(4, 3, 64), np.random.default_rng(0), device
        )
        losses.append(Learner(model, device, Plan()).step(batch, 1e-4, np.random.default_rng(0)))
        gradients.append(torch.cat([weight.grad.cpu().flatten() for weight in model.network.parameters()]))
    assert losses[0] == pytest.approx(losses[1], abs=0.02)
    assert torch.cosine_similarity(*gradients, dim=0) > 0.95
