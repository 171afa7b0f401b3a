"""Working on several tiles at once, one to a core, and keeping a GPU to one thread."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


# torch fixes a thread's count of cores on its first call, from a default that `set_num_threads` changes too.
_default_lock = threading.Lock()


def core_count() -> int:
    """How many cores this thread may use. Call it before a new thread first uses torch."""
    with _default_lock:
        return torch.get_num_threads()


def _take_one_core() -> None:
    with _default_lock:
        usual = torch.get_num_threads()
        torch.set_num_threads(1)
        # Only another thread can put the default back and leave this one's count alone.
        other = threading.Thread(target=torch.set_num_threads, args=(usual,))
        other.start()
        other.join()


def on_one_core(work: Callable[[], Result]) -> Result:
    """Do `work` as a tile is done."""
    with ThreadPoolExecutor(1, "grainless-tiles", _take_one_core) as pool:
        return pool.submit(work).result()


_gpu_thread = ThreadPoolExecutor(1, "grainless-gpu")


def on_gpu_thread(work: Callable[[], Result]) -> Result:
    """Do `work` on the one thread that drives the GPU. Two at once can crash torch on Apple's."""
    return _gpu_thread.submit(work).result()


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Results as they come. An item is only taken when a thread is free, so the order can change late."""
    if threads == 1:
        yield from map(work, items)
        return
    items = iter(items)
    with ThreadPoolExecutor(threads, "grainless-tiles", _take_one_core) as pool:
        running = {pool.submit(work, item) for item in islice(items, threads)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, item) for item in islice(items, len(done))}
            while done:
                yield done.pop().result()
