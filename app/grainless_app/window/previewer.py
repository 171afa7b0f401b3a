"""Keeps the previews up with the shoot: the page on screen, then any comparison, then the next photo."""

import time
from collections.abc import Generator
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.core.tiles import Rect
from grainless.files.photo import Photo
from grainless_app.state.documents import Adjustments, Document
from grainless_app.state.previews import (
    Original,
    Preview,
    Result,
    build_result,
    prepare_overview,
    read_embedded,
    read_page,
    within_budget,
)
from grainless_app.state.waiting import long_wait
from grainless_app.state.warming import warm_up
from grainless_app.window.session import Session
from grainless_app.window.worker import Ticket, Worker


class Previewer(QObject):
    shown = Signal()
    """`current` is another page, or has been read."""
    changed = Signal()
    """The result of `current` or `rival` is another one, or has more tiles."""
    progressed = Signal(float)
    settled = Signal(str)
    """Work on the page on screen has ended, with this to say."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._shoot = session, session.shoot
        self.current: Preview | None = None
        self.rival: Preview | None = None
        """The page on screen under `rival_model`, shown in place of the original."""
        self.rival_model: tuple[Step, str] | None = None
        self.in_view = Rect(0, 0, 0, 0)
        self._neighbours: list[Preview] = []
        self._ahead: Preview | None = None
        self._readings: dict[Preview, Ticket] = {}
        # Reading cannot be cancelled half way, so reading ahead must not hold up the photo that is wanted.
        self._reader, self._ahead_reader, self._restorer = Worker(self), Worker(self), Worker(self)
        self._embedded_reader = Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=80)
        self._pause.timeout.connect(self._advance)
        session.shown.connect(self._follow_photo)
        session.adjusted.connect(self._follow_settings)

    @property
    def is_busy(self) -> bool:
        return bool(self._readings) or self._restorer.is_busy or self._pause.isActive()

    @property
    def original(self) -> Original | None:
        return self.current.original if self.current else None

    @property
    def result(self) -> Result | None:
        return self.current.result if self.current else None

    def warm_up(self) -> None:
        """Load torch and the model while the user is still choosing a photo."""
        self._restorer.submit(warm_up)

    def show_page(self, index: int) -> None:
        if self.current and index != self.current.page_index:
            self._show(Preview(self.current.document, index, self.current.photo))

    def compare_with(self, rival_model: tuple[Step, str] | None) -> None:
        self.rival_model, self.rival = rival_model, None
        self._follow_settings()

    def restore_again(self) -> None:
        """Start afresh from the file."""
        if self.current:
            self._show(Preview(self.current.document))

    def cancel(self) -> None:
        if self.original and (self._restorer.is_busy or self._pause.isActive()):
            self._stop_restoring()
            self.changed.emit()
            self.settled.emit("Cancelled")

    def close(self) -> None:
        self._stop_restoring()
        for worker in (self._reader, self._ahead_reader, self._embedded_reader, self._restorer):
            worker.stop()

    def _follow_photo(self) -> None:
        shoot = self._shoot
        if shoot.current is (self.current.document if self.current else None):
            return
        held = {
            each.document: each for each in (*self._neighbours, self.current) if each and not each.failure
        }
        wanted = (shoot.neighbour(1), shoot.neighbour(-1))
        self._neighbours = within_budget(held[each] for each in wanted if each in held)
        self._show((held.get(shoot.current) or Preview(shoot.current)) if shoot.current else None)

    def _show(self, preview: Preview | None) -> None:
        self._stop_restoring()
        self.current, self.rival, self._ahead = preview, None, None
        for unwanted in self._readings.keys() - {preview, *self._neighbours}:
            self._readings.pop(unwanted).cancel()
        if preview and not preview.adjust(self._settings_for(preview)):
            preview.result = None
        self._embedded_reader.cancel_all()
        if preview and not preview.photo:
            self._embedded_reader.submit(
                partial(read_embedded, preview.document), partial(self._show_embedded, preview)
            )
        self.shown.emit()
        self.settled.emit("")
        self._advance()

    def _show_embedded(self, preview: Preview, embedded: Original | None) -> None:
        if embedded and not (preview.original or preview.failure):
            preview.embedded = embedded
            self.shown.emit()

    def _follow_settings(self) -> None:
        """Strengths and masks show at once. The networks wait until the user's hand rests."""
        self._stop_restoring()
        if self.rival_model and self.rival_model[1] not in self._shoot.models:
            self.rival_model = self.rival = None
        for preview in (self.current, self.rival):
            if preview and preview.original:
                preview.failure = ""
                preview.adjust(self._settings_for(preview))
        self.changed.emit()
        self._pause.start()

    def _stop_restoring(self) -> None:
        self._pause.stop()
        if self.original:  # before that, the only work is the warming up
            self._restorer.cancel_all()

    def _settings_for(self, preview: Preview) -> Settings:
        settings = self._shoot.settings_of(preview.document)
        if preview is self.rival and self.rival_model:
            step, model = self.rival_model
            return settings.with_step(step, on=True, model=model)
        return settings

    def _advance(self) -> None:
        """Start the most urgent work that is left."""
        current = self.current
        if current is None:
            return
        self._stop_restoring()
        if self.rival_model and self.rival is None and current.original:
            self.rival = Preview(current.document, current.page_index, current.photo, current.original)
        if self._work_on(current) or self._work_on(self.rival):
            self.progressed.emit(0)
        else:
            self.settled.emit("Not restored" if current.failure else current.report)
            self._work_on(self._choose_ahead(current))

    def _choose_ahead(self, current: Preview) -> Preview | None:
        """The next photo, if one like the current photo would fit into the spare memory."""
        document = self._shoot.neighbour(1)
        if document is None or not within_budget([current]):
            return None
        if self._ahead is None or self._ahead.document is not document:
            self._ahead = next((each for each in self._neighbours if each.document is document), None)
            self._ahead = self._ahead or Preview(document)
            self._neighbours = list(dict.fromkeys([self._ahead, *self._neighbours]))
        self._neighbours = within_budget(self._neighbours)
        if self._ahead not in self._neighbours:
            self._ahead = Preview(document, failure="It is too large to hold ahead of time.")
        return self._ahead

    def _work_on(self, preview: Preview | None) -> bool:
        """Returns whether it needed any."""
        if preview is None or preview.failure:
            return False
        if preview.original is None:
            self._read(preview)
            return True
        settings = self._settings_for(preview)
        if not preview.adjust(settings):
            self._build(preview, preview.original, settings)
            return True
        assert preview.result
        if preview.result.restoration.is_complete:
            return False
        self._fill(preview, preview.original, preview.result)
        return True

    def _read(self, preview: Preview) -> None:
        def done(read: tuple[Photo, Original]) -> None:
            del self._readings[preview]
            (preview.photo, preview.original), preview.embedded = read, None
            if preview is self.current:
                self.shown.emit()
            if preview is self.current or (preview is self._ahead and not self.is_busy):
                self._advance()

        if preview not in self._readings:
            worker = self._reader if preview is self.current else self._ahead_reader
            work = partial(read_page, preview.document, preview.page_index, preview.photo)
            self._readings[preview] = worker.submit(work, done, on_error=partial(self._fail, preview))

    def _build(self, preview: Preview, original: Original, settings: Settings) -> None:
        wanted, earlier = Adjustments(settings, preview.document.adjustments.masks), preview.result
        notify = self._session.noticed.emit

        def done(result: Result) -> None:
            preview.result, wait = result, long_wait(result.seconds)
            if preview is self._ahead and wait:  # only the user starts a slow model
                preview.result = None
                return
            if wait:
                notify(f"This photo will take {wait}. What is on screen comes first.")
            self._mark(preview.document, "")
            self.changed.emit()
            self._advance()

        work = partial(build_result, original, wanted, earlier, notify)
        self._restorer.submit(work, done, on_error=partial(self._fail, preview))

    def _fill(self, preview: Preview, original: Original, result: Result) -> None:
        started, is_ahead = time.monotonic(), preview is self._ahead

        def work() -> Generator[float, None, None]:
            yield from result.restoration.fill(lambda: self.in_view)
            if is_ahead:
                prepare_overview(original, result.restoration)

        def stepped(done: float) -> None:
            if not is_ahead:
                self.progressed.emit(done)
                self.changed.emit()

        def done(_: None) -> None:
            device, seconds = result.restoration.device.upper(), time.monotonic() - started
            preview.report = f"Restored on the {device} in {seconds:.1f} s"
            self.changed.emit()
            self._advance()

        self._restorer.submit(work, done, on_step=stepped, on_error=partial(self._fail, preview))

    def _fail(self, preview: Preview, message: str) -> None:
        self._readings.pop(preview, None)
        preview.failure, preview.result, preview.embedded = message, None, None
        if preview.original and preview in (self.current, self.rival):  # or the canvas has room to say it
            self._session.noticed.emit(message)
        if preview is not self.rival:
            self._mark(preview.document, message)
        if preview in (self.current, self.rival):
            self.shown.emit()
            self._advance()

    def _mark(self, document: Document, failure: str) -> None:
        if document.failure != failure:
            document.failure = failure
            self._session.marked.emit()
