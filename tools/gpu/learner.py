"""A learner whose whole step is one CUDA graph. Launched one by one, its kernels leave a GPU mostly idle."""

import math
from collections import deque
from functools import partial
from typing import Any

import torch
from torch import Tensor

from gpu.pool import Pool
from gpu.soap import StackedSoap
from grainless.backends.devices import CPU
from grainless.models.model import Model
from grainless.training.levels import as_taught, true_levels
from grainless.training.plan import Plan
from grainless.training.samples import Batch, Source
from grainless.training.step import as_matrices, batch_for, estimator_loss, network_loss
from grainless.training.symmetry import Ties, flat

_REFRESH_STEPS = 40
_STEPS_AHEAD = 8  # that the host may be of the GPU


class GraphLearner:
    """Trains the noise estimator or else the network, with SOAP. Off CUDA its steps have no graph."""

    def __init__(self, model: Model, device: torch.device, plan: Plan) -> None:
        self._model, self._device, self._plan = model, device, plan
        self._is_cuda = device.type == "cuda"
        model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._estimator = model.noise_estimator if plan.learns == "noise_estimator" else None
        self._weights: list[Tensor] = list((self._estimator or model.network).parameters())
        self._ties = Ties(model.network) if plan.symmetric else None
        stack, self._places = _stacked(self._weights, self._ties)
        free = torch.zeros(max(math.prod(stack), int(self._places.max()) + 1), device=device)
        free[self._places] = torch.cat([flat(weight) for weight in self._weights])
        self._soap = StackedSoap(free, stack)
        self._rate, self._loss = free.new_zeros(()), free.new_zeros(())
        self._loss_scale = free.new_full((), 1024)
        self._shown_loss = torch.zeros((), pin_memory=self._is_cuda)
        self._pool: Pool | None = None
        self._graphs: dict[bool, torch.cuda.CUDAGraph] = {}
        self._running: deque[torch.cuda.Event] = deque()

    def learn(self, source: Source, step: int, done: float) -> float:
        """The loss is that of the last step that has finished."""
        self._pool = self._pool or Pool(partial(self._batch, source), step, self._device)
        self._pool.top_up()
        self._rate.fill_(self._plan.learning_rate_at(step, done))
        live_norm = done < self._plan.live_norm
        self._model.train(live_norm)
        if self._is_cuda:
            self._replay(self._pool, live_norm)
        else:
            self._step(self._pool)
        if step < _REFRESH_STEPS or step % _REFRESH_STEPS == 0:
            self._soap.refresh()
        return self._shown_loss.copy_(self._loss, non_blocking=True).item()

    def _batch(self, source: Source, number: int) -> Batch:
        batch, rng = batch_for(number, source, self._model, self._plan, CPU)
        levels = true_levels(self._model, batch)
        if self._estimator:
            return batch._replace(level=levels)
        return as_taught(self._model, batch, levels, self._plan.level_error, rng)

    def _replay(self, pool: Pool, live_norm: bool) -> None:
        if live_norm in self._graphs:
            self._graphs[live_norm].replay()
        else:
            self._graphs[live_norm] = self._step_and_capture(pool)
        self._running.append(torch.cuda.Event(blocking=True))
        self._running[-1].record()
        if len(self._running) > _STEPS_AHEAD:
            self._running.popleft().synchronize()

    def _step_and_capture(self, pool: Pool) -> torch.cuda.CUDAGraph:
        """The plain step lets cuDNN choose its algorithms, which it cannot do during a capture."""
        torch.backends.cudnn.benchmark = True
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self._step(pool)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self._step(pool)
        return graph

    def _loss_on(self, batch: Batch) -> Tensor:
        if self._estimator and batch.level is not None:
            return estimator_loss(self._estimator, batch.damaged, batch.level)
        # In bfloat16 a DnCNN would see its input rounded to 8 bits, which sharpening then amplifies.
        with torch.autocast(self._device.type, torch.float16, self._is_cuda, cache_enabled=False):
            return network_loss(self._model, batch, self._plan)

    def _step(self, pool: Pool) -> None:
        loss = self._loss_on(pool.draw())
        self._model.zero_grad()
        (loss * self._loss_scale).backward()
        self._loss.copy_(loss.detach())
        self._soap.step(self._gradient(), self._rate)
        values = self._soap.weights[self._places].split([weight.numel() for weight in self._weights])
        torch._foreach_copy_([flat(weight) for weight in self._weights], values)
        if self._ties and self._model.training:
            self._ties.spread()  # the batch norms' statistics

    def _gradient(self) -> Tensor:
        """Of the optimiser's weights, and clipped. After an overflow it is zero, and the scale is halved."""
        scaled = torch.cat([flat(weight.grad) for weight in self._weights if weight.grad is not None])
        size = scaled.norm()
        is_finite = size.isfinite()
        scaled = (scaled / torch.maximum(size, self._loss_scale)).nan_to_num_(0, 0, 0)
        self._loss_scale.mul_(0.5 + 0.502 * is_finite).clamp_(max=2**16)
        return torch.zeros_like(self._soap.weights).index_add_(0, self._places, scaled)

    def state(self) -> list[dict[str, Any]]:
        return [{"stacked": self._soap.state}]

    def resume(self, state: list[dict[str, Any]]) -> None:
        for tensor, saved in zip(self._soap.state, state[0]["stacked"], strict=True):
            tensor.copy_(saved)


def _stacked(weights: list[Tensor], ties: Ties | None) -> tuple[tuple[int, ...], Tensor]:
    """The shape of the optimiser's stack, and the place in its weights of each of the network's."""
    places = [torch.zeros_like(weight, dtype=torch.long) for weight in weights]
    free = [
        as_matrices(ties.leading(weight, place) if ties else place)
        for weight, place in zip(weights, places, strict=True)
    ]
    kernels = [part[:, None] if part.ndim == 2 else part for part in free if part.ndim > 1]
    stack = (len(kernels), *map(max, zip(*(kernel.shape for kernel in kernels), strict=True)))
    count = math.prod(stack)
    for kernel, padded in zip(kernels, torch.arange(count).view(stack), strict=True):
        kernel.copy_(padded[tuple(map(slice, kernel.shape))])
    for vector in (part for part in free if part.ndim == 1):
        vector.copy_(torch.arange(count, count + len(vector)))
        count += len(vector)
    if ties:
        for weight, place in zip(weights, places, strict=True):
            ties.spread_in(weight, place)
    return stack, torch.cat([flat(place) for place in places])
