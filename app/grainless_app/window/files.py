"""Photos into and out of the window: open, drop, paste, save and copy."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

import grainless_resources
from grainless.core.export import ExportOptions
from grainless.core.jobs import Job, T, as_part
from grainless.core.settings import Settings
from grainless.files.formats import FORMATS, SUFFIXES, default_format, format_named_by, suffix_for
from grainless.files.originals import Originals
from grainless.files.photo import Page
from grainless.files.targets import check_target
from grainless_app.state.documents import Document
from grainless_app.state.layers import for_display
from grainless_app.state.preferences import Preferences
from grainless_app.state.results import Result
from grainless_app.window.images import as_image, as_photo
from grainless_app.window.session import Session
from grainless_app.window.worker import Ticket, Worker

PHOTO_FILTER = f"Photos ({' '.join(f'*{s} *{s.upper()}' for s in SUFFIXES)});;All files (*)"
SAMPLE_NAME = "Sample, with simulated noise"

_FILTERS = {f"{format.label} (*{' *'.join(format.suffixes)})": name for name, format in FORMATS.items()}


def paths_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Files(QObject):
    progressed = Signal(float)
    settled = Signal(str)

    def __init__(self, window: QWidget, session: Session, preferences: Preferences, writer: Worker) -> None:
        super().__init__(window)
        self._window, self._session, self._preferences, self._writer = window, session, preferences, writer
        self._tickets: list[Ticket] = []

    def open(self, paths: list[Path]) -> None:
        if paths:
            self._preferences.remember_file(str(paths[0].absolute()))
            self._session.open(paths)

    def choose_photos(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(
            self._window, "Open photos", str(self._folder()), PHOTO_FILTER
        )
        self.open([Path(name) for name in names])

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder", str(self._folder())):
            self.open([Path(name)])

    def open_sample(self) -> None:
        session, path = self._session, grainless_resources.SAMPLE
        if known := next((document for document in session.documents if document.path == path), None):
            session.show(known)
        else:
            session.add(Document(SAMPLE_NAME, Settings(), path))

    def take(self, data: QMimeData) -> None:
        """Open what was dropped or pasted."""
        if paths := paths_in(data):
            self.open(paths)
        elif data.hasImage() and not (image := QImage(data.imageData())).isNull():
            session = self._session
            self._writer.submit(
                partial(as_photo, image),
                lambda photo: session.add(Document("Pasted picture", session.settings, photo=photo)),
            )

    def paste(self) -> None:
        self.take(QGuiApplication.clipboard().mimeData())

    def choose_target(self) -> None:
        document, photo = self._session.current, self._session.photo
        if not (document and photo):
            return
        is_own_file = document.path not in (None, grainless_resources.SAMPLE)
        source = document.path if document.path and is_own_file else self._folder() / "photo"
        format = default_format(photo.kind)
        proposed = source.with_name(f"{source.stem}-restored{suffix_for(source, format)}")
        first = next(text for text, name in _FILTERS.items() if name == format)
        name, chosen = QFileDialog.getSaveFileName(
            self._window, "Save the result", str(proposed), ";;".join(_FILTERS), first
        )
        if name:
            target, format = Path(name), _FILTERS.get(chosen, format)
            if format_named_by(target) is None:
                target = target.with_name(target.name + FORMATS[format].suffixes[0])
            elif chosen != first and target.suffix == proposed.suffix:  # some dialogs leave the ending
                target = target.with_suffix(suffix_for(target, format))
            # The dialog has asked about replacing the name that it returned, and no other.
            self.save(target, overwrite=target == Path(name))

    def save(self, target: Path, overwrite: bool = False) -> None:
        session, photo = self._session, self._session.photo
        if photo is None:
            return
        originals = Originals(document.path for document in session.documents if document.path)
        keep_location = self._preferences.keep_location
        restore = [self._restorer(index, page) for index, page in enumerate(photo.pages)]

        def work() -> Job[str | None]:
            from grainless.files.saving import save_photo

            check_target(target, originals, overwrite)
            pages = []
            for index, job in enumerate(restore):
                pages.append((yield from as_part(job(), index, len(restore) + 1)))
            yield 1 - 1 / (len(restore) + 1)  # the last chance to cancel
            return save_photo(
                replace(photo, pages=tuple(pages)),
                target,
                ExportOptions(keep_location=keep_location),
                overwrite=overwrite,
            )

        def done(loss: str | None) -> None:
            self.settled.emit(f"Saved {target.name}")
            if loss:
                session.noticed.emit(loss)

        self._run(work, done)

    def copy(self) -> None:
        session = self._session
        if session.original is None:
            return
        restore = self._restorer(session.page_index, session.original.page)

        def work() -> Job[QImage]:
            page = yield from restore()
            return as_image(for_display(page, page.as_stored(page.picture.pixels)))

        def done(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self.settled.emit("Copied")

        self._run(work, done)

    def cancel(self) -> None:
        """Give up any saving or copying."""
        for ticket in self._tickets:
            if ticket.active:
                ticket.cancel()
                self.settled.emit("Cancelled")

    def _restorer(self, index: int, page: Page) -> Callable[[], Job[Page]]:
        session = self._session
        shown = session.result if index == session.page_index else None
        return partial(_restore, page, shown, session.settings, session.noticed.emit)

    def _run(self, work: Callable[[], Job[T]], done: Callable[[T], None]) -> None:
        def refused(message: str) -> None:
            self.settled.emit("Not saved")
            self._session.failed.emit(message)

        self._tickets = [ticket for ticket in self._tickets if ticket.active]
        self._tickets.append(self._writer.submit(work, done, on_step=self.progressed.emit, on_error=refused))
        self.progressed.emit(0)

    def _folder(self) -> Path:
        return Path(self._preferences.recent[0]).parent if self._preferences.recent else Path.home()


def _restore(
    page: Page, shown: Result | None, settings: Settings, notify: Callable[[str], None]
) -> Job[Page]:
    from grainless.pipeline.batch import restored_page
    from grainless.pipeline.restoration import Restoration

    job = shown.finish if shown else Restoration(page.picture, settings, notify).run
    return restored_page(page, (yield from job(settings.strengths)))
