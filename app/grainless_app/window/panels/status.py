"""The status bar: what the photo is, and how the work on it is going."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStatusBar

from grainless_app.state.previews import Original
from grainless_app.state.shoot import Shoot
from grainless_app.window.widgets import Progress, button, having, label, row, styled

_WIDEST = 320  # or a long name would widen the window


class Status(QStatusBar):
    def __init__(self, on_cancel: Callable[[], None], on_export: Callable[[], None]) -> None:
        super().__init__()
        having(self, sizeGripEnabled=False)
        self.facts, self.message = label(kind="hint"), label(kind="hint")
        self.progress = Progress("Progress")
        self.progress.setFixedWidth(160)
        self.place = label()
        self.cancel = styled(button("Cancel", on_cancel), "flat")
        self.export = styled(having(button("", on_export), accessibleName="Export progress"), "flat")
        self.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(self.fontMetrics().height() + 14)  # or the photo jumps when work starts
        self.addWidget(row(self.place, self.facts, spacing=16))
        for part in (self.message, self.progress, self.cancel, self.export):
            self.addPermanentWidget(part)
        self.settle("")
        self.show_export("")

    def describe(self, original: Original | None, enlargement: int) -> None:
        if original is None:
            self.facts.clear()
            return
        page, frame = original.page, original.frame
        sizes = (f"{frame.width * scale} × {frame.height * scale}" for scale in sorted({1, enlargement}))
        colours = {1: "grey", 3: "colour", 4: "CMYK"}[page.picture.colours]
        kind = "RAW" if page.picture.sensor else f"{page.bits}-bit {colours}"
        if page.picture.has_alpha:
            kind += " with alpha"
        self.facts.setText(f"{' → '.join(sizes)}, {kind}")

    def count(self, shoot: Shoot) -> None:
        self.place.setVisible(len(shoot.documents) > 1)
        if shoot.current:
            text = f"{shoot.documents.index(shoot.current) + 1} of {len(shoot.documents)}"
            self.place.setText(
                f"{text}, {len(shoot.selection)} selected" if len(shoot.selection) > 1 else text
            )

    def show_export(self, text: str) -> None:
        """How an export is going, or nothing."""
        self.export.setText(text)
        self.export.setVisible(bool(text))

    def show_progress(self, done: float) -> None:
        self.progress.show_done(done)
        self.message.setText(", ".join(filter(None, ["Working", self.progress.time_left()])))
        self.progress.show()
        self.cancel.show()

    def settle(self, message: str) -> None:
        self.message.setText(self.fontMetrics().elidedText(message, Qt.TextElideMode.ElideMiddle, _WIDEST))
        self.progress.hide()
        self.cancel.hide()
