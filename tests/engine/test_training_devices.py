"""Training on stand-ins for GPUs."""

import threading

import pytest
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from grainless.backends.devices import CPU
from grainless.backends.threads import on_gpu_thread
from grainless.damage.mixes import gaussian_mix
from grainless.models.model import Model
from grainless.networks import MultiScale, NoiseEstimator, noise_estimator
from grainless.training import trainer
from grainless.training.plan import Plan
from grainless.training.samples import damaging
from grainless.training.step import Learner
from grainless.training.trainer import Data, Training
from scenes import scene

STAND_IN = torch.device("cpu", 0)


class LikeMps(TorchFunctionMode):
    """Refuses what MPS does. A tensor counts as on the CPU once it has been copied there."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        tensors = [argument for argument in args if isinstance(argument, torch.Tensor)]
        on_cpu = any(hasattr(tensor, "on_cpu") for tensor in tensors)
        if function is torch.linalg.eigh and not on_cpu:
            raise NotImplementedError("The operator '_linalg_eigh' is not implemented for the MPS device")
        if function is functional.adaptive_avg_pool2d and args[0].shape[-1] % args[1][-1]:
            raise RuntimeError("Adaptive pool MPS: input sizes must be divisible by output sizes")
        result = function(*args, **kwargs or {})
        if function is torch.Tensor.to and args[1:] == (CPU,):
            result, on_cpu = result.clone(), True
        if on_cpu and isinstance(result, torch.Tensor) and function is not torch.Tensor.copy_:
            result.on_cpu = True
        return result


def training(checkpoint, device, notify=pytest.fail):
    torch.manual_seed(0)
    source = damaging([scene()], gaussian_mix(25, 25))
    model = Model(MultiScale([8, 8], [1, 1]), ["denoise"], NoiseEstimator([1, 2], 4, 8))
    plan = Plan(steps=6, batch=2, crops=1, patch=64, keeps="last")
    return Training(model, Data(source, source, "", "", checks=4), plan, device, checkpoint, notify)


def losses(run):
    return [progress.loss for progress in run.run()]


def test_training_needs_nothing_that_mps_lacks(tmp_path, monkeypatch):
    def like_mps(work):
        with LikeMps():
            return work()

    monkeypatch.setattr(trainer, "on_gpu_thread", like_mps)
    expected = losses(training(tmp_path / "cpu", CPU))
    assert losses(training(tmp_path / "mps", STAND_IN)) == pytest.approx(expected, rel=1e-4)


def test_a_gpu_is_trained_from_the_thread_that_restores_on_it(tmp_path, monkeypatch):
    threads, forward = set(), MultiScale.forward
    monkeypatch.setattr(MultiScale, "forward", lambda *a: threads.add(threading.get_ident()) or forward(*a))
    run = training(tmp_path / "state", STAND_IN)
    losses(run)
    run.preview()
    assert threads == {on_gpu_thread(threading.get_ident)}


@pytest.mark.parametrize("good_steps", [0, 3])
def test_the_cpu_goes_on_when_a_gpu_fails_in_training(tmp_path, monkeypatch, good_steps):
    expected, said, step = losses(training(tmp_path / "cpu", CPU)), [], Learner.step
    faults = iter([False] * good_steps + [True])

    def failing(*arguments):
        if next(faults, False):
            raise RuntimeError("CUDA error: no kernel image is available\nFor debugging")
        return step(*arguments)

    monkeypatch.setattr(Learner, "step", failing)
    assert losses(training(tmp_path / "gpu", STAND_IN, said.append))[-6:] == pytest.approx(expected, rel=1e-4)
    assert said == ["The GPU failed (CUDA error: no kernel image is available), so the CPU has taken over."]


@pytest.mark.parametrize(("shape", "cells"), [((31, 31), (4, 4)), ((13, 7), (2, 1)), ((64, 48), (4, 3))])
def test_the_noise_estimator_pools_as_torch_does(shape, cells):
    planes = torch.rand(2, 5, *shape)
    expected = functional.adaptive_avg_pool2d(planes, cells)
    assert torch.allclose(noise_estimator._cell_means(planes, cells), expected, atol=1e-6)
