"""A job is a generator: each `yield` reports the part done and is a place to cancel."""

from collections.abc import Callable, Generator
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
