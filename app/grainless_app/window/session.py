"""What is open and chosen, and the work that follows from it. It holds no widgets."""

import re
import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

import grainless_resources
from grainless.core.errors import GrainlessError
from grainless.core.settings import Settings
from grainless.core.tiles import Rect
from grainless.files.folders import search_folder
from grainless.files.photo import Photo
from grainless_app.state.documents import Document
from grainless_app.state.results import Original, Result
from grainless_app.state.warming import warm_up
from grainless_app.window.worker import Ticket, Worker


def _for_network(settings: Settings) -> Settings:
    """Equal for settings that differ only in what is applied after the network."""
    return replace(settings, strength=1, colour_strength=None)


class Session(QObject):
    documents_changed = Signal()
    shown = Signal()
    """`original` is another page, or None."""
    settings_changed = Signal()
    results_changed = Signal()
    """`result` or `rival` is another one, or has more tiles."""
    progressed = Signal(float)
    settled = Signal(str)
    """Work has ended, with this to say."""
    noticed = Signal(str)
    """Any thread may emit it."""
    failed = Signal(str)

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.settings = settings
        self.shares_settings = True
        self.rival_model: str | None = None
        """The model whose result is on the left, in place of the original."""
        self.photo: Photo | None = None
        self.page_index = 0
        self.original: Original | None = None
        self.result: Result | None = None
        self.rival: Result | None = None
        self.in_view = Rect(0, 0, 0, 0)
        self._reader, self._restorer = Worker(self), Worker(self)
        self._rival_ticket: Ticket | None = None

    @property
    def is_busy(self) -> bool:
        return self._reader.is_busy or self._restorer.is_busy

    def warm_up(self) -> None:
        """Load torch and the model while the user is still choosing a photo."""
        self._restorer.submit(partial(warm_up, self.settings))

    def open(self, paths: Sequence[Path]) -> None:
        """Add files and folders, and show the first of them."""
        self._reader.submit(partial(_files_among, paths), self._add_files, on_error=self.failed.emit)

    def add(self, document: Document) -> None:
        self.documents.append(document)
        self.show(document)

    def remove(self, document: Document) -> None:
        index = self.documents.index(document)
        del self.documents[index]
        if document is self.current:
            self.show(self.documents[min(index, len(self.documents) - 1)] if self.documents else None)
        else:
            self.documents_changed.emit()

    def show(self, document: Document | None) -> None:
        self.current, self.photo = document, None
        if document and document.settings != self.settings:
            self.rival_model = self.rival_model if document.settings.task == self.settings.task else None
            self.settings = document.settings
            self.settings_changed.emit()
        self.documents_changed.emit()
        self.show_page(0)

    def show_page(self, index: int) -> None:
        self._restorer.cancel_all()
        self.page_index, self.original, self.result, self.rival = index, None, None, None
        self.shown.emit()
        if document := self.current:
            self.progressed.emit(0)
            photo = self.photo or document.photo

            def read() -> tuple[Photo, Original] | None:
                is_wanted = self.current is document and self.page_index == index
                return _read(photo, document.path, index) if is_wanted else None

            self._reader.submit(
                read, partial(self._loaded, document, index), on_error=partial(self._unreadable, document)
            )
        else:
            self.settled.emit("")

    def change(self, settings: Settings) -> None:
        earlier, self.settings = self.settings, settings
        for document in self.documents:
            if self.shares_settings or document is self.current:
                document.settings = settings
        if settings.task != earlier.task:
            self.rival_model = None
        self.settings_changed.emit()
        if _for_network(settings) != _for_network(earlier):
            self.restore()

    def share_settings(self, shares: bool) -> None:
        self.shares_settings = shares
        self.change(self.settings)

    def compare_with(self, model: str | None) -> None:
        self.rival_model, self.rival = model, None
        if self._rival_ticket:
            self._rival_ticket.cancel()
        self.results_changed.emit()
        if model and self.original:
            self._rival_ticket = self._submit(replace(self.settings, model=model), "rival")
        elif not self.is_busy:
            self.settled.emit("")

    def restore(self) -> None:
        """Drop any work in hand, and restore the page under the present settings."""
        self._restorer.cancel_all()
        self.result = None
        if self.original:
            self._submit(self.settings, "result")
        self.compare_with(self.rival_model)

    def cancel(self) -> None:
        if self._restorer.is_busy and self.original:
            self._restorer.cancel_all()
            self.results_changed.emit()
            self.settled.emit("Cancelled")

    def close(self) -> None:
        self._restorer.cancel_all()
        self._reader.stop()
        self._restorer.stop()

    def _add_files(self, files: list[Path]) -> None:
        # The sample gives way, or it would be exported with the user's own photos.
        self.documents = [kept for kept in self.documents if kept.path != grainless_resources.SAMPLE]
        known = {document.path for document in self.documents}
        self.documents += [Document(file.name, self.settings, file) for file in files if file not in known]
        self.show(next(document for document in self.documents if document.path == files[0]))

    def _loaded(self, document: Document, index: int, loaded: tuple[Photo, Original] | None) -> None:
        if loaded and document is self.current and index == self.page_index and self.original is None:
            self.photo, self.original = loaded
            self.shown.emit()
            self.restore()

    def _unreadable(self, document: Document, message: str) -> None:
        if document in self.documents:
            self.remove(document)
            self.failed.emit(message)

    def _submit(self, settings: Settings, side: str) -> Ticket:
        original, started = self.original, time.monotonic()
        assert original

        def work() -> Generator[Result | float, None, Result]:
            from grainless.pipeline.restoration import Restoration

            result = Result(original, Restoration(original.picture, settings, self.noticed.emit))
            yield result
            yield from result.fill(lambda: self.in_view)
            return result

        def stepped(step: Result | float) -> None:
            if isinstance(step, Result):
                setattr(self, side, step)
            else:
                self.progressed.emit(step)
            self.results_changed.emit()

        def done(result: Result) -> None:
            self.settled.emit(
                f"Restored on the {result.restoration.device.upper()} in {time.monotonic() - started:.1f} s"
            )

        def refused(message: str) -> None:
            setattr(self, side, None)
            self.results_changed.emit()
            self.settled.emit("Not restored")
            self.failed.emit(message)

        self.progressed.emit(0)
        return self._restorer.submit(work, done, on_step=stepped, on_error=refused)


def _files_among(paths: Sequence[Path]) -> list[Path]:
    files = [
        file.absolute()
        for path in paths
        for file in (sorted(search_folder(path).photos, key=_as_people_sort) if path.is_dir() else [path])
    ]
    if not files:
        raise GrainlessError(f"There are no photos in {', '.join(map(str, paths))}.")
    return list(dict.fromkeys(files))


def _as_people_sort(path: Path) -> list[str]:
    """Letter case does not count, and 2 comes before 10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts]


def _read(photo: Photo | None, path: Path | None, index: int) -> tuple[Photo, Original]:
    from grainless.files.opening import open_photo

    if photo is None:
        assert path
        photo = open_photo(path)
    return photo, Original(photo.pages[index])
