"""Numbers about the result: what was removed, the values under the cursor, and scores."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QSpinBox, QVBoxLayout, QWidget

from grainless.core.picture import Picture
from grainless.core.settings import MAX_NOISE, SCALES
from grainless.core.tiles import Rect
from grainless.files.opening import open_photo
from grainless.files.photo import Photo
from grainless.pipeline.blend import blend
from grainless_app.plots import plot
from grainless_app.state import studies
from grainless_app.state.documents import Document
from grainless_app.window.files import PHOTO_FILTER
from grainless_app.window.session import Session
from grainless_app.window.widgets import button, column, combo, having, label, row
from grainless_app.window.worker import Ticket, Worker

_DAMAGES = {  # by the task that undoes it: name, least, usual, most
    "denoise": ("Noise σ", 1, 25, MAX_NOISE),
    "deblock": ("JPEG quality", 1, 20, 100),
    "upscale": ("Shrink by", SCALES[0], SCALES[0], SCALES[-1]),
}
_PENS = {
    1: ["#888888"],
    3: ["#e05252", "#3fa95a", "#4d86f0"],
    4: ["#22b5c9", "#d452b8", "#c9b222", "#888888"],
}


class Inspector(QWidget):
    def __init__(self, session: Session, worker: Worker) -> None:
        super().__init__()
        self._session, self._worker = session, worker
        self._tickets: list[Ticket] = []
        self.histogram = plot("Histogram of what was removed", height=110)
        self.histogram.hideAxis("left")
        self.values, self.scores = label(kind="hint"), label(kind="hint", wraps=True)
        self.load = button("Load Reference…", self._choose_reference)
        self.damage = combo("Kind of damage", {task: facts[0] for task, facts in _DAMAGES.items()})
        self.amount = having(QSpinBox(), accessibleName="Amount of damage")
        self.apply = button("Try It", self._damage)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(14)
        for group in (
            column(label("What was removed", "heading"), self.histogram),
            column(label("Under the cursor", "heading"), self.values),
            column(label("Against a clean reference", "heading"), self.scores, self.load),
            column(
                label("Damage a copy of this photo", "heading"), self.damage, row(self.amount, self.apply)
            ),
        ):
            layout.addWidget(group)
        layout.addStretch(1)

        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self._study)
        for signal in (session.results_changed, session.settings_changed, session.shown):
            signal.connect(self._outdate)
        self.damage.activated.connect(self._choose_damage)
        self._choose_damage()
        self.point_at(-1, -1)

    def point_at(self, x: float, y: float) -> None:
        original, result = self._session.original, self._session.result
        lines = ["–", "Before: –", "After: –"]
        if original and 0 <= x < original.area.width and 0 <= y < original.area.height:
            lines[:2] = (
                f"x {int(x)}, y {int(y)}",
                f"Before: {_numbers(original.picture.pixels[int(y), int(x)])}",
            )
            if result:
                top, left = int(y * result.enlargement), int(x * result.enlargement)
                spot = Rect(top, left, top + 1, left + 1)
                removed, strengths = result.removed.levels[1][spot.slices], self._session.settings.strengths
                after = blend(original.picture, result.base(1, spot), removed, strengths)
                lines[2] = f"After: {_numbers(after[0, 0])}"
        self.values.setText("\n".join(lines))

    def load_reference(self, path: Path) -> None:
        if document := self._session.current:
            self._worker.submit(
                partial(open_photo, path), partial(self._loaded, document), on_error=self._session.failed.emit
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._outdate()

    def _choose_reference(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Load a clean reference", filter=PHOTO_FILTER)[0]:
            self.load_reference(Path(name))

    def _loaded(self, document: Document, reference: Photo) -> None:
        document.reference = reference.pages[min(self._session.page_index, len(reference.pages) - 1)].picture
        self._outdate()

    def _outdate(self) -> None:
        while self._tickets:
            self._tickets.pop().cancel()
        document = self._session.current
        self.scores.setText(
            "Scoring…" if document and document.reference else "Load one to see PSNR and SSIM."
        )
        self._pause.start()

    def _study(self) -> None:
        document, result, strengths = (
            self._session.current,
            self._session.result,
            self._session.settings.strengths,
        )
        if not (self.isVisible() and document and result and result.is_complete):
            self.histogram.clear()
            return
        self._tickets.append(self._worker.submit(partial(studies.histogram, result, strengths), self._draw))
        if document.reference:
            work = partial(studies.compare, result, strengths, document.reference)
            self._tickets.append(self._worker.submit(work, self.scores.setText, on_error=self.scores.setText))

    def _draw(self, histogram: tuple[Any, Any]) -> None:
        centres, shares = histogram
        self.histogram.clear()
        for share, pen in zip(shares, _PENS[len(shares)], strict=True):
            self.histogram.plot(centres, share, pen=pen, antialias=True)

    def _choose_damage(self) -> None:
        _, least, usual, most = _DAMAGES[self.damage.currentData()]
        self.amount.setRange(least, most)
        self.amount.setValue(usual)

    def _damage(self) -> None:
        session, task, amount = self._session, self.damage.currentData(), self.amount.value()
        if not (session.original and session.current):
            return
        name, settings = f"{session.current.name} ({_DAMAGES[task][0]} {amount})", session.settings
        settings = replace(
            settings, task=task, noise=None, model=settings.model if task == settings.task else None
        )
        settings = replace(settings, scale=amount) if task == "upscale" else settings

        def add(damaged: tuple[Photo, Picture]) -> None:
            session.add(Document(name, settings, photo=damaged[0], reference=damaged[1]))

        self._worker.submit(
            partial(studies.damaged_copy, session.original.page, task, amount),
            add,
            on_error=session.failed.emit,
        )


def _numbers(pixel: Any) -> str:
    return "  ".join(f"{value:.4g}" if isinstance(value, float) else str(value) for value in pixel.tolist())
