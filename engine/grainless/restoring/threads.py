"""Working on several tiles at once, one to a core."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def _take_one_core() -> None:
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    # That also set what torch gives to threads yet to start, so put it back from another thread.
    other = threading.Thread(target=torch.set_num_threads, args=(usual,))
    other.start()
    other.join()


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Results as they come. An item is only taken when a thread is free, so the order can change late."""
    if threads == 1:
        yield from map(work, items)
        return
    lock, items = threading.Lock(), iter(items)

    def start() -> None:
        with lock:
            _take_one_core()

    with ThreadPoolExecutor(threads, "grainless-tiles", start) as pool:
        running = {pool.submit(work, item) for item in islice(items, threads)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, item) for item in islice(items, len(done))}
            while done:
                yield done.pop().result()
