"""A job is a generator: each `yield` reports the part done and is a place to cancel."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
Y = TypeVar("Y")
Job = Generator[float, None, T]
Notify = Callable[[str], None]
"""Tells the user something that does not stop the job. Any thread may call it."""


def finish(job: Generator[Y, None, T], watch: Callable[[Y], object] = lambda _: None) -> T:
    """Run `job` to its end, and return its result. `watch` sees what it yields."""
    while True:
        try:
            watch(next(job))
        except StopIteration as end:
            result: T = end.value
            return result


def finish_on_new_thread(job: Job[T]) -> T:
    """As `finish`, but apart from whatever torch keeps for the caller's thread.

    In a forked process, that includes a pool of OpenMP threads which no longer exist, and would hang it.
    """
    with closing(job), ThreadPoolExecutor(1, "grainless") as thread:
        while True:
            try:
                thread.submit(next, job).result()
            except StopIteration as end:
                result: T = end.value
                return result


def without_repeats(notify: Notify) -> Notify:
    said: set[str] = set()
    lock = threading.Lock()

    def notify_once(message: str) -> None:
        with lock:
            is_new = message not in said
            said.add(message)
        if is_new:
            notify(message)

    return notify_once


def as_part(job: Job[T], index: int, count: int) -> Job[T]:
    """`job` as number `index` of `count` equal parts of a larger one."""
    with closing(job):
        while True:
            try:
                done = next(job)
            except StopIteration as end:
                result: T = end.value
                return result
            yield (index + done) / count
