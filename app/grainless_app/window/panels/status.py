"""The status bar: what the photo is, and how the work on it is going."""

from collections.abc import Callable

from PySide6.QtWidgets import QStatusBar, QToolButton

from grainless.files.photo import Page
from grainless_app.window.widgets import Progress, having, label


class Status(QStatusBar):
    def __init__(self, on_cancel: Callable[[], None]) -> None:
        super().__init__()
        having(self, sizeGripEnabled=False)
        self.facts, self.message = label(kind="hint"), label(kind="hint")
        self.progress = Progress("Progress")
        self.progress.setFixedWidth(160)
        self.cancel = having(QToolButton(), text="Cancel", autoRaise=True)
        self.cancel.clicked.connect(lambda: on_cancel())
        self.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 6)  # or the photo jumps when work starts
        self.addWidget(self.facts)
        for part in (self.message, self.progress, self.cancel):
            self.addPermanentWidget(part)
        self.settle("")

    def describe(self, page: Page | None, enlargement: int) -> None:
        if page is None:
            self.facts.clear()
            return
        sizes = (
            f"{page.picture.width * scale} × {page.picture.height * scale}"
            for scale in sorted({1, enlargement})
        )
        kind = {1: "grey", 3: "colour", 4: "CMYK"}[
            page.picture.colours
        ] + " with alpha" * page.picture.has_alpha
        self.facts.setText(f"{' → '.join(sizes)}, {page.bits}-bit {kind}")

    def show_progress(self, done: float) -> None:
        self.progress.show_done(done)
        self.message.setText(", ".join(filter(None, ["Working", self.progress.time_left()])))
        self.progress.show()
        self.cancel.show()

    def settle(self, message: str) -> None:
        self.message.setText(message)
        self.progress.hide()
        self.cancel.hide()
