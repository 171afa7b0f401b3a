"""One step of learning: the loss, the optimisers and mixed precision."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
from numpy.random import Generator
from pytorch_optimizer import SOAP
from torch import Tensor, nn

from grainless.backends.devices import CPU
from grainless.models.model import Model
from grainless.networks.noise_estimator import FLOOR, NoiseEstimator
from grainless.training.levels import as_taught, auto_levels, true_levels
from grainless.training.plan import Plan
from grainless.training.samples import Batch, Layout, Source, draw_batch
from grainless.training.shots import developed
from grainless.training.symmetry import Ties

_ERROR_FLOOR = (0.6 / 255) ** 2  # error far below one grey step is not worth learning from

BETAS = (0.95, 0.99)
WEIGHT_DECAY = 0.1

_LOSSES: dict[str, Callable[[Tensor], Tensor]] = {
    "log": lambda errors: torch.log(errors + _ERROR_FLOOR),
    "root": lambda errors: 50 * torch.sqrt(errors + _ERROR_FLOOR),
    "square": lambda errors: 600 * errors,
}
"""Scaled to be about as steep as each other at an error of 10 grey steps."""
_OPTIMIZERS: dict[str, Callable[[list[Tensor]], torch.optim.Optimizer]] = {
    "soap": partial(SOAP, betas=BETAS, weight_decay=WEIGHT_DECAY, precondition_frequency=20),
    "adam": torch.optim.Adam,
}


def restored(model: Model, batch: Batch, levels: Tensor) -> Tensor:
    crops = batch.damaged.shape[1]
    residual: Tensor = model.network(batch.damaged.flatten(0, 1), levels.repeat_interleave(crops))
    result = batch.damaged - residual.reshape(batch.damaged.shape)
    return result if batch.camera is None else developed(result, batch.camera)


def squared_errors(model: Model, batch: Batch, levels: Tensor) -> Tensor:
    """The mean squared error of each sample once restored."""
    return (restored(model, batch, levels) - batch.clean).square().flatten(1).mean(1)


def network_loss(model: Model, taught: Batch, plan: Plan) -> Tensor:
    assert taught.level is not None
    result = restored(model, taught, taught.level)
    errors = (result - taught.clean).square()
    if plan.overshoot:
        errors = errors + plan.overshoot * overshoots(result, taught.clean).square()
    return _LOSSES[plan.loss](errors.flatten(1).mean(1)).mean()


def overshoots(result: Tensor, clean: Tensor) -> Tensor:
    """How far each value lies outside the range of the clean ones around it."""
    planes = clean.flatten(0, 1).contiguous(memory_format=torch.channels_last)
    lowest, highest = (
        sign * nn.functional.max_pool2d(sign * planes, 5, stride=1, padding=2).reshape(clean.shape)
        for sign in (-1, 1)
    )
    return result - result.detach().clamp(lowest, highest)


def estimator_loss(estimator: NoiseEstimator, damaged: Tensor, levels: Tensor) -> Tensor:
    readings, truth = estimator(damaged), torch.log(levels + FLOOR)
    misses = nn.functional.smooth_l1_loss(readings, truth, reduction="none", beta=0.1)
    # A level that is too low costs more quality than one as much too high.
    return torch.where(readings < truth, 2 * misses, misses).mean()


def batch_for(
    step: int, source: Source, model: Model, plan: Plan, device: torch.device
) -> tuple[Batch, Generator]:
    """Seeded by the step, so a resumed run sees the samples that an unbroken one would."""
    rng = np.random.default_rng([plan.seed, step, 1])
    layout = Layout(plan.crops, model.network.channels, plan.patch)
    return draw_batch(source, plan.batch, layout, rng, device), rng


def _fast_type(device: torch.device) -> torch.dtype | None:
    """The 16-bit type to train in, or None where the device has none that is quicker."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None


def as_matrices(weight: Tensor) -> Tensor:
    """A kernel viewed as out × taps × in. SOAP is quicker on three axes than on four."""
    return weight.permute(0, 2, 3, 1).flatten(1, 2) if weight.ndim == 4 else weight


class Learns(Protocol):
    """What the trainer needs of a learner."""

    def __init__(self, model: Model, device: torch.device, plan: Plan) -> None: ...

    def learn(self, source: Source, step: int, done: float) -> float:
        """Take the plan's step of this number on samples from `source`, and return its loss."""

    def state(self) -> list[dict[str, Any]]: ...

    def resume(self, state: list[dict[str, Any]]) -> None: ...


class Learner:
    """Moves `model` to `device` and updates it in place."""

    def __init__(self, model: Model, device: torch.device, plan: Plan) -> None:
        self._model, self._device, self._plan = model, device, plan
        self._type = _fast_type(device)
        self._scaler = torch.amp.GradScaler(device.type, enabled=self._type == torch.float16)
        model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._parts = [part for name, part in model.named_children() if plan.learns in (name, "all")]
        weights = [weight for part in self._parts for weight in part.parameters()]
        self._ties = Ties(model.network) if plan.symmetric else None
        place = device if device.type == "cuda" else CPU  # MPS lacks the `eigh` that SOAP calls
        self._kernels = [
            (weight, self._free(weight, weight.detach()).to(place)) for weight in weights if weight.ndim > 1
        ]
        self._optimizers = [
            _OPTIMIZERS[plan.optimizer]([free for _, free in self._kernels]),
            torch.optim.Adam([weight for weight in weights if weight.ndim <= 1], betas=(0.9, 0.99)),
        ]

    def _free(self, weight: Tensor, values: Tensor) -> Tensor:
        """The part of a kernel, or of its gradient, that the optimiser is given."""
        return as_matrices(self._ties.leading(weight, values) if self._ties else values)

    def _losses(self, batch: Batch, rng: Generator) -> list[Tensor]:
        model, losses = self._model, []
        levels = (auto_levels if self._plan.learns == "network" else true_levels)(model, batch)
        if model.network in self._parts:
            taught = as_taught(model, batch, levels, self._plan.level_error, rng)
            with self._arithmetic():
                losses.append(network_loss(model, taught, self._plan))
        if model.noise_estimator is not None and model.noise_estimator in self._parts:
            losses.append(estimator_loss(model.noise_estimator, batch.damaged, levels))
        return losses

    def _arithmetic(self) -> AbstractContextManager[object]:
        # On more cores, torch's threads spin between its layers and leave ours none.
        if self._type is None and self._device == CPU and torch.get_num_threads() == 1:
            # Imported here, so that training on a GPU needs no llvmlite.
            from grainless.backends.fast.choosing import for_this_processor
            from grainless.backends.fast.gradients import FastConvolutions

            if compiled := for_this_processor():
                return FastConvolutions(compiled)
        # Without the cache, which would hand the learning pass weights that have no gradient.
        return torch.autocast(self._device.type, self._type, self._type is not None, cache_enabled=False)

    def learn(self, source: Source, step: int, done: float) -> float:
        plan = self._plan
        batch, rng = batch_for(step, source, self._model, plan, self._device)
        return self.step(batch, plan.learning_rate_at(step, done), rng, done < plan.live_norm)

    def step(self, batch: Batch, learning_rate: float, rng: Generator, live_norm: bool = False) -> float:
        """Learn from `batch`, and return its loss."""
        self._model.train(live_norm)
        losses = self._losses(batch, rng)
        self._model.zero_grad()
        self._scaler.scale(torch.stack(losses).sum()).backward()
        if self._ties:
            self._ties.gather()
        if self._scaler.is_enabled():
            self._hand_over_gradients()
            for optimizer in self._optimizers:
                self._scaler.unscale_(optimizer)
        sizes = [nn.utils.clip_grad_norm_(part.parameters(), 1.0) for part in self._parts]
        if torch.stack(sizes).isfinite().all():
            self._hand_over_gradients()
            for optimizer in self._optimizers:
                optimizer.param_groups[0]["lr"] = learning_rate
                optimizer.step()
            for weight, free in self._kernels:
                self._free(weight, weight.detach()).copy_(free)
        if self._ties:
            self._ties.spread()
        self._scaler.update()
        return losses[0].item()

    def _hand_over_gradients(self) -> None:
        """On the CPU and on CUDA, the optimiser's kernels and gradients are views of the model's."""
        for weight, free in self._kernels:
            assert weight.grad is not None
            free.grad = self._free(weight, weight.grad).to(free.device)

    def state(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer in self._optimizers]

    def resume(self, state: list[dict[str, Any]]) -> None:
        for optimizer, saved in zip(self._optimizers, state, strict=True):
            optimizer.load_state_dict(saved)
