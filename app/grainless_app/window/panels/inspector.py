"""Numbers about the result: what was removed, the values under the cursor, and scores."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QSpinBox, QVBoxLayout, QWidget

from grainless.core.picture import Picture
from grainless.core.planes import to_pixels, to_planes
from grainless.core.settings import MAX_NOISE, SCALES, Settings
from grainless.core.steps import Step
from grainless.core.tiles import Rect
from grainless.files.opening import open_photo
from grainless.files.photo import Photo
from grainless_app.plots import plot
from grainless_app.state import studies
from grainless_app.state.documents import Adjustments, Document
from grainless_app.window.opener import PHOTO_FILTER
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.widgets import button, column, combo, having, label, row
from grainless_app.window.worker import Ticket, Worker

_DAMAGES = {  # by the step that undoes it: name, least, usual, most
    Step.DENOISE: ("Noise σ", 1, 25, MAX_NOISE),
    Step.DEBLOCK: ("JPEG quality", 1, 20, 100),
    Step.UPSCALE: ("Shrink by", SCALES[0], SCALES[0], SCALES[-1]),
}
_PENS = {
    1: ["#888888"],
    3: ["#e05252", "#3fa95a", "#4d86f0"],
    4: ["#22b5c9", "#d452b8", "#c9b222", "#888888"],
}


class Inspector(QWidget):
    def __init__(self, session: Session, previewer: Previewer, worker: Worker) -> None:
        super().__init__()
        self._session, self._previewer, self._worker = session, previewer, worker
        self._tickets: list[Ticket] = []
        self.histogram = plot("Histogram of what was removed", height=110)
        self.histogram.hideAxis("left")
        self.values, self.scores = label(kind="hint"), label(kind="hint", wraps=True)
        self.load = button("Load Reference…", self._choose_reference)
        self.damage = combo("Kind of damage", {step.value: facts[0] for step, facts in _DAMAGES.items()})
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
        for signal in (previewer.changed, previewer.shown):
            signal.connect(self._outdate)
        self.damage.activated.connect(self._choose_damage)
        self._choose_damage()
        self.point_at(-1, -1)

    def point_at(self, x: float, y: float) -> None:
        original, result = self._previewer.original, self._previewer.result
        lines = ["–", "Before: –", "After: –"]
        if original and 0 <= x < original.area.width and 0 <= y < original.area.height:
            before = original.picture.pixels[int(y) :, int(x) :][:1, :1]
            if sensor := original.picture.sensor:
                before = to_pixels(to_planes(sensor.develop(before)), np.uint16)
            lines[:2] = f"x {int(x)}, y {int(y)}", f"Before: {_numbers(before[0, 0])}"
            if result:
                top, left = (int(place * result.restoration.enlargement) for place in (y, x))
                after = result.restoration.render(Rect(top, left, top + 1, left + 1))
                lines[2] = f"After: {_numbers(after[0, 0])}"
        self.values.setText("\n".join(lines))

    def load_reference(self, path: Path) -> None:
        if document := self._session.shoot.current:
            self._worker.submit(
                partial(open_photo, path), partial(self._loaded, document), on_error=self._session.failed.emit
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._outdate()

    def _choose_reference(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Load a clean reference", filter=PHOTO_FILTER)[0]:
            self.load_reference(Path(name))

    def _loaded(self, document: Document, reference: Photo) -> None:
        index = self._previewer.current.page_index if self._previewer.current else 0
        document.reference = reference.pages[min(index, len(reference.pages) - 1)].picture
        document.reference_path = reference.path
        self._outdate()

    def _outdate(self) -> None:
        while self._tickets:
            self._tickets.pop().cancel()
        document = self._session.shoot.current
        self.scores.setText(
            "Scoring…" if document and document.reference else "Load one to see PSNR and SSIM."
        )
        self._pause.start()

    def _study(self) -> None:
        document, result = self._session.shoot.current, self._previewer.result
        if not (self.isVisible() and document and result and result.restoration.is_complete):
            self.histogram.clear()
            return
        self._tickets.append(self._worker.submit(partial(studies.histogram, result), self._draw))
        if document.reference:
            work = partial(studies.compare, result, document.reference)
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
        session, original, document = self._session, self._previewer.original, self._session.shoot.current
        if not (original and document):
            return
        step, amount = Step.named(self.damage.currentData()), self.amount.value()
        name = f"{document.name} ({_DAMAGES[step][0]} {amount})"
        settings = Settings(scale=amount) if step.enlarges else Settings()
        settings = settings.only(step).with_step(step, model=session.shoot.settings[step].model)

        def add(damaged: tuple[Photo, Picture]) -> None:
            session.add([Document(name, None, Adjustments(settings), photo=damaged[0], reference=damaged[1])])

        work = partial(studies.damaged_copy, original.page, step, amount)
        self._worker.submit(work, add, on_error=session.failed.emit)


def _numbers(pixel: Any) -> str:
    return "  ".join(f"{value:.4g}" if isinstance(value, float) else str(value) for value in pixel.tolist())
