"""A run of training as it goes: its two curves, and one crop before and after."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from grainless.core.planes import Planes, to_pixels
from grainless_app.plots import base_line, dotted_curve, plot
from grainless_app.window.images import as_image
from grainless_app.window.theme import ACCENT
from grainless_app.window.widgets import column, having, label, row

if TYPE_CHECKING:
    from grainless.training.trainer import Training

_CROP = 192
_REPORT_SECONDS = 0.4
_REPORTS = 600


@dataclass(frozen=True)
class Report:
    done: float
    minutes: float
    loss: float
    base: float
    held_back: float | None
    """As `base`: PSNR, or with no clean images the self-supervised loss."""
    remark: str
    crops: list[QImage]


def reports(training: "Training") -> Generator[Report, None, None]:
    """Train, reporting now and then. It runs on the training thread."""
    losses, reported = [], -np.inf
    with closing(training.run()) as steps:
        for step in steps:
            losses.append(step.loss)
            interval = max(_REPORT_SECONDS, step.seconds / step.done / _REPORTS)
            if step.score is None and step.seconds < reported + interval:
                continue
            score = training.best_score if reported < 0 and step.score is None else step.score
            yield Report(
                step.done,
                step.seconds / 60,
                float(np.mean(losses)),
                training.figure(training.base_score),
                None if score is None else training.figure(score),
                "" if score is None else training.describe(score),
                [] if score is None else [_image(crop) for crop in training.preview()],
            )
            losses, reported = [], step.seconds


def _image(planes: Planes) -> QImage:
    return as_image(to_pixels(planes, np.uint8).repeat(3 // len(planes), 2)).scaled(_CROP, _CROP)


class TrainingCharts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.loss, self.held_back = plot("Training loss", 190), plot("Held-back score", 190)
        self.title = label(kind="heading")
        self.crops = [
            having(QLabel(), accessibleName=f"{name} crop") for name in ("Input", "Base model", "Tuned")
        ]
        self._points: dict[str, list[tuple[float, float]]] = {}
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(column(label("Training loss", "heading"), self.loss), 0, 0)
        layout.addWidget(column(self.title, self.held_back), 0, 1)
        captioned = (
            column(label(crop.accessibleName().removesuffix(" crop"), "hint"), crop) for crop in self.crops
        )
        layout.addWidget(row(None, *captioned, None), 1, 0, 1, 2)
        for crop in self.crops:
            crop.setFixedSize(_CROP, _CROP)
        for chart in (self.loss, self.held_back):
            chart.setLabel("bottom", "minutes")

    def reset(self, self_supervised: bool, minutes: float) -> None:
        self.title.setText("Held-back self-supervised loss" if self_supervised else "Held-back PSNR, dB")
        self.held_back.setLimits(minYRange=None if self_supervised else 0.2)
        self._points = {"loss": [], "held back": []}
        for part in (self.loss, self.held_back, *self.crops):
            part.clear()
        for chart in (self.loss, self.held_back):
            chart.setXRange(0, minutes)

    def add(self, report: Report) -> None:
        self._points["loss"].append((report.minutes, report.loss))
        self.loss.plot(np.array(self._points["loss"]), pen=ACCENT, clear=True)
        if report.held_back is not None:
            self._points["held back"].append((report.minutes, report.held_back))
            self.held_back.clear()
            self.held_back.addItem(dotted_curve(self._points["held back"], ACCENT))
            self.held_back.addItem(base_line(report.base))
        for crop, image in zip(self.crops, report.crops, strict=False):
            crop.setPixmap(QPixmap.fromImage(image))
