"""A thread that runs jobs one after another, and reports to the window's thread."""

import queue
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from grainless.core.errors import GrainlessError

_STACK = 16 << 20  # torch overflows the default on macOS


def _ignore(_: Any) -> None:
    pass


@dataclass(eq=False)
class Ticket:
    """One piece of work. Once it is cancelled, none of its callbacks is called."""

    work: Callable[[], Any]
    on_done: Callable[[Any], object]
    on_step: Callable[[Any], object]
    on_error: Callable[[str], object]
    active: bool = True

    def cancel(self) -> None:
        self.active = False


class Worker(QThread):
    _reported = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._queue: queue.SimpleQueue[Ticket | None] = queue.SimpleQueue()
        self._open: list[Ticket] = []
        self._reported.connect(self._deliver)
        self.setStackSize(_STACK)
        self.start()

    @property
    def is_busy(self) -> bool:
        return any(ticket.active for ticket in self._open)

    def submit(
        self,
        work: Callable[[], Any],
        on_done: Callable[[Any], object] = _ignore,
        *,
        on_step: Callable[[Any], object] = _ignore,
        on_error: Callable[[str], object] = _ignore,
    ) -> Ticket:
        """Call `work` on this thread. If it gives a generator, each `yield` is a step and a place to cancel.

        The callbacks run on the window's thread.
        """
        ticket = Ticket(work, on_done, on_step, on_error)
        self._open.append(ticket)
        self._queue.put(ticket)
        return ticket

    def cancel_all(self) -> None:
        for ticket in self._open:
            ticket.cancel()

    def stop(self) -> None:
        """Cancel everything, and wait for the thread to end."""
        self.cancel_all()
        self.finish()

    def finish(self) -> None:
        """Wait for the thread to do what it was given, and end."""
        self._queue.put(None)
        self.wait()

    def run(self) -> None:
        while ticket := self._queue.get():
            try:
                self._reported.emit((ticket, "done", self._perform(ticket) if ticket.active else None))
            except Exception as error:
                self._reported.emit((ticket, "error", error))
            del ticket  # it may hold a whole photo

    def _perform(self, ticket: Ticket) -> Any:
        job, ticket.work = ticket.work(), tuple  # what it holds on to may be a whole photo
        if not isinstance(job, Generator):
            return job
        with closing(job):
            try:
                while ticket.active:
                    self._reported.emit((ticket, "step", next(job)))
            except StopIteration as end:
                return end.value
        return None

    @Slot(object)
    def _deliver(self, report: tuple[Ticket, str, Any]) -> None:
        ticket, kind, value = report
        wanted = ticket.active
        if kind != "step":
            self._open.remove(ticket)
        if not wanted:
            return
        ticket.active = kind == "step"
        if kind != "error":
            (ticket.on_step if kind == "step" else ticket.on_done)(value)
        elif isinstance(value, GrainlessError | MemoryError):
            ticket.on_error(
                str(value) if isinstance(value, GrainlessError) else "There is not enough memory."
            )
        else:
            ticket.on_error("Something went wrong.")
            raise value  # for the handler of unexpected errors
