"""An export that runs in the background, and what there is to say of it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from grainless.core.export import ExportOptions
from grainless_app.state import exports
from grainless_app.state.documents import Document
from grainless_app.state.exports import Report
from grainless_app.state.waiting import Countdown
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.widgets import counted
from grainless_app.window.worker import Ticket, Worker


class Exporter(QObject):
    changed = Signal()
    ended = Signal()
    """Not when it is cancelled."""

    def __init__(self, session: Session, previewer: Previewer) -> None:
        super().__init__(session)
        self._session, self._previewer = session, previewer
        self.worker = Worker(self)
        self.countdown = Countdown()
        self.problems: list[str] = []
        """Each failure, and each result that lacks something."""
        self.last_target: Path | None = None
        self._ticket: Ticket | None = None
        self._total = self._saved = self._skipped = self._failed = 0
        self._ending = ""

    @property
    def is_running(self) -> bool:
        return bool(self._ticket and self._ticket.active)

    @property
    def headline(self) -> str:
        """How it is going, or nothing if it is not."""
        if not self.is_running:
            return ""
        place = min(self._saved + self._skipped + self._failed + 1, self._total)
        return ", ".join(filter(None, [f"Exporting {place} of {self._total}", self.countdown.time_left]))

    @property
    def summary(self) -> str:
        saved = (
            counted(self._saved, "photo") if self._saved == self._total else f"{self._saved} of {self._total}"
        )
        sentences = [self._ending, f"Exported {saved}."]
        if self._skipped:
            sentences.append(f"Skipped {self._skipped} exported before.")
        if self._failed:
            sentences.append(f"{self._failed} failed.")
        return " ".join(filter(None, sentences))

    def start(
        self, documents: Sequence[Document], folder: Path | None, options: ExportOptions, earlier: str
    ) -> None:
        """The photos are exported as they are now, whatever is done to them meanwhile."""
        shoot, notify = self._session.shoot, self._session.noticed.emit
        items = [exports.item_for(shoot, document, self._previewer.current) for document in documents]
        self.countdown, self.problems, self.last_target = Countdown(), [], None
        self._total, self._saved, self._skipped, self._failed, self._ending = len(items), 0, 0, 0, ""
        work = partial(exports.export, items, folder, options, earlier, shoot.paths, notify)
        self._ticket = self.worker.submit(
            work, lambda _: self._end(), on_step=self._note, on_error=self._fail
        )
        self.changed.emit()

    def cancel(self) -> None:
        if self._ticket and self.is_running:
            self._ticket.cancel()
            self._ending = "Cancelled."
            self.changed.emit()

    def show_in_folder(self) -> None:
        if self.last_target:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.last_target.parent))

    def _note(self, event: float | Report) -> None:
        if not isinstance(event, Report):
            self.countdown.note(event)
        elif event.failure:
            self._failed += 1
            self.problems.append(event.failure)
            self._session.mark_export(event)
        elif event.is_skipped:
            self._skipped += 1
            self.last_target = event.target
        else:
            self._saved += 1
            self.last_target = event.target
            self.problems += filter(None, [event.loss])
            self._session.mark_export(event)
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.problems.append(message)
        self._ending = "Stopped."
        self._end()

    def _end(self) -> None:
        self.changed.emit()
        self.ended.emit()
