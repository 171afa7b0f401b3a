"""The photo on screen, out of the window: to a file that the user names, or to the clipboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from grainless.core.export import ExportOptions
from grainless.core.jobs import Job
from grainless.files.formats import FORMATS, default_format, format_named_by, suffix_for
from grainless.files.targets import SUFFIX_BESIDE, Pair
from grainless_app.state import exports
from grainless_app.state.exports import Report
from grainless_app.window.images import as_image
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.worker import Worker


class Saver(QObject):
    progressed = Signal(float)
    settled = Signal(str)

    def __init__(self, window: QWidget, session: Session, previewer: Previewer) -> None:
        super().__init__(window)
        self._window, self._session, self._previewer = window, session, previewer
        self.worker = Worker(self)

    def choose_target(self) -> None:
        preview = self._previewer.current
        if not (preview and preview.photo):
            return
        source = preview.document.own_path or self._session.preferences.last_folder / "photo"
        formats = [name for name in FORMATS if name != "dng" or preview.can_be_dng]
        format = default_format(preview.photo.kind)
        format = format if format in formats else "tiff"
        filters = {f"{FORMATS[name].label} (*{' *'.join(FORMATS[name].suffixes)})": name for name in formats}
        first = list(filters)[formats.index(format)]
        proposed = source.with_name(source.stem + SUFFIX_BESIDE + suffix_for(source, format))
        name, chosen = QFileDialog.getSaveFileName(
            self._window, "Save the result", str(proposed), ";;".join(filters), first
        )
        if name:
            target, format = Path(name), filters.get(chosen, format)
            if format_named_by(target) is None:
                target = target.with_name(target.name + FORMATS[format].suffixes[0])
            elif chosen != first and target.suffix == proposed.suffix:  # some dialogs leave the ending
                target = target.with_suffix(suffix_for(target, format))
            # The dialog has asked about replacing the name that it returned, and no other.
            self.save(target, overwrite=target == Path(name))

    def save(self, target: Path, overwrite: bool = False) -> None:
        session, shoot = self._session, self._session.shoot
        if shoot.current:
            item = exports.item_for(shoot, shoot.current, self._previewer.current)
            work = {Pair(exports.source_of(shoot.current), target): item}
            options = ExportOptions(keep_location=session.preferences.keep_location)
            self._run(partial(exports.save, work, options, overwrite, shoot.paths, session.noticed.emit))

    def copy(self) -> None:
        preview = self._previewer.current
        if not (preview and preview.photo):
            return
        item, notify = (
            exports.item_for(self._session.shoot, preview.document, preview),
            self._session.noticed.emit,
        )

        def work() -> Job[QImage]:
            return as_image((yield from exports.page_in_srgb(item, preview.page_index, notify)))

        def done(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self.settled.emit("Copied")

        self._run(work, done)

    def cancel(self) -> None:
        if self.worker.is_busy:
            self.worker.cancel_all()
            self.settled.emit("Cancelled")

    def _run(self, work: Callable[[], Any], done: Callable[[Any], None] = lambda _: None) -> None:
        self.worker.submit(work, done, on_step=self._note, on_error=self._refuse)
        self.progressed.emit(0)

    def _note(self, event: float | Report) -> None:
        if not isinstance(event, Report):
            self.progressed.emit(event)
        elif event.failure:
            self._refuse(event.failure)
        else:
            self._session.mark_export(event)
            self.settled.emit(f"Saved {event.target.name}")
            if event.loss:
                self._session.noticed.emit(event.loss)

    def _refuse(self, message: str) -> None:
        self.settled.emit("Not saved")
        self._session.failed.emit(message)
