"""Working through pieces of which some need others, on several threads."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import TypeVar

from grainless.backends.threads import in_parallel

Piece = TypeVar("Piece", bound=Hashable)


def work_through(
    wanted: Iterable[Piece],
    needs: Callable[[Piece], Sequence[Piece]],
    work: Callable[[Piece], None],
    threads: int,
) -> Generator[Piece, None, None]:
    """Do each piece once, after those that it needs, and yield it.

    `wanted` is read as late as can be, so its order may change, and little is done before it is needed.
    """
    outcomes: dict[Piece, Future[None]] = {}
    queue: list[Piece] = []

    def enqueue(piece: Piece) -> None:
        if piece not in outcomes:
            outcomes[piece] = Future()
            for needed in needs(piece):
                enqueue(needed)
            queue.append(piece)

    def first_ready() -> Piece | None:
        return next((piece for piece in queue if all(outcomes[need].done() for need in needs(piece))), None)

    def in_order() -> Iterator[Piece]:
        for piece in wanted:
            enqueue(piece)
            while (ready := first_ready()) is not None:
                queue.remove(ready)
                yield ready
        while queue:
            # All that the first piece needs has been started, so it can be left to wait on a thread.
            ready = first_ready()
            yield queue.pop(0 if ready is None else queue.index(ready))

    def work_when_ready(piece: Piece) -> Piece:
        try:
            for needed in needs(piece):
                outcomes[needed].result()
            work(piece)
        except BaseException as error:
            outcomes[piece].set_exception(error)
            raise
        outcomes[piece].set_result(None)
        return piece

    return in_parallel(work_when_ready, in_order(), threads)
