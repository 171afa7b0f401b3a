import copy

import numpy as np
import pytest
import torch

import grainless
from grainless.backends import runner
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
    """Restores on a pretend GPU, whose answers pass through `fault`, and checks the result."""
    expected, real = grainless.restore(PIXELS, device="cpu"), runner.prepare

    def restore(fault, cpu_too=False, half_only=False):
        def prepare(network, device):
            forward = real(network, CPU)
            if device == CPU and not cpu_too:
                return forward
            return lambda damaged, level, half: (
                fault(damaged, forward(damaged, level, False))
                if half or not half_only
                else forward(damaged, level, False)
            )

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(runner, "prepare", prepare)
        with pytest.warns(UserWarning) as said:
            assert np.abs(grainless.restore(PIXELS).astype(int) - expected).max() <= 1
        return [str(warning.message) for warning in said]

    return restore


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
@pytest.mark.parametrize(("room", "last_word"), [(250 * 250, "smaller tiles"), (0, "the CPU has taken over")])
def test_a_full_gpu_gets_smaller_tiles_and_then_the_cpu(restore_with, error, room, last_word):
    def fault(damaged, residual):
        if damaged[0, 0].numel() > room:
            raise error
        return residual

    said = restore_with(fault)
    assert "smaller tiles" in said[0] and last_word in said[-1]


BROKEN = [
    (lambda damaged, residual: residual * torch.nan, "not numbers"),
    (lambda damaged, _: damaged, "black"),
]


@pytest.mark.parametrize(("fault", "cause"), BROKEN)
def test_a_broken_answer_from_the_gpu_is_done_again_on_the_cpu(restore_with, fault, cause):
    first, last = restore_with(fault)
    assert "full precision" in first and cause in last and "CPU" in last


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
