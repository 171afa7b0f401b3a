"""The latest samples, kept on the device.

Even 16 cores simulate damage several times more slowly than a large GPU learns from it. So each sample
serves several times, at random, until a new one takes its place (Choi et al. 2019, "data echoing").
"""

import gc
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch.utils.data import DataLoader, Dataset

from grainless.training.samples import Batch

_BATCHES = 200
_FIRST_BATCHES = 8  # that it waits for


class _Batches(Dataset[Batch]):
    def __init__(self, make: Callable[[int], Batch]) -> None:
        self._make = make

    def __getitem__(self, index: int) -> Batch:
        return self._make(index)


class Pool:
    """Forked workers fill it with `make(first)`, `make(first + 1)` and so on."""

    def __init__(self, make: Callable[[int], Batch], first: int, device: torch.device) -> None:
        gc.collect()  # a worker that freed an earlier run's CUDA objects would crash
        loader = DataLoader(
            _Batches(make),
            batch_size=None,
            sampler=range(first, 2**31),
            num_workers=os.cpu_count() or 1,
            prefetch_factor=1,
            pin_memory=device.type == "cuda",
            multiprocessing_context="fork",
            worker_init_fn=_give_way,
            in_order=False,
        )
        self._batches, self._reader = iter(loader), ThreadPoolExecutor(1)
        self._next = self._reader.submit(next, self._batches)
        example = self._next.result()
        self._size, self._added = len(example.damaged), 0
        self._filled = torch.zeros((), device=device)
        self._parts = {
            name: part.new_empty((_BATCHES, *part.shape), device=device)
            for name, part in example._asdict().items()
            if part is not None
        }
        for _ in range(_FIRST_BATCHES):
            self._add()

    def top_up(self) -> None:
        """Take in a new batch if one is ready."""
        if self._next.done():
            self._add()

    def draw(self) -> Batch:
        """A CUDA graph that holds this draws other samples each time that it runs."""
        chosen = (torch.rand(self._size, device=self._filled.device) * (self._filled - 0.01)).long()
        return Batch(**{name: part.flatten(0, 1)[chosen] for name, part in self._parts.items()})

    def _add(self) -> None:
        batch, self._next = self._next.result(), self._reader.submit(next, self._batches)
        for name, part in self._parts.items():
            part[self._added % _BATCHES].copy_(getattr(batch, name), non_blocking=True)
        self._added += 1
        self._filled.fill_(min(self._added, _BATCHES) * self._size)


def _give_way(_: int) -> None:
    os.nice(10)
