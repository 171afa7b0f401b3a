"""Notices that lie over the foot of the photo, and do not stop anyone working."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout

from grainless_app.window.widgets import button, label, styled

_MOST_NOTICES = 4
_READING_SECONDS = 3


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "banner").setCursor(Qt.CursorShape.ArrowCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._notices: list[str] = []
        self._shown_at = 0.0
        self._act: Callable[[], object] = tuple
        self.text = label(wraps=True)
        self.action, self.dismiss = button("", lambda: self._act()), button("Dismiss", self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 8, 8, 8)
        for part, stretch in ((self.text, 1), (self.action, 0), (self.dismiss, 0)):
            layout.addWidget(part, stretch)
        self.hide()

    def say(self, notice: str, action: str = "", act: Callable[[], object] = tuple) -> None:
        """It joins any notices that are still up. `action` labels a button that calls `act`."""
        earlier = [] if self.isHidden() else self._notices
        self._notices, self._act = list(dict.fromkeys([*earlier, notice]))[-_MOST_NOTICES:], act
        self.text.setText("\n".join(self._notices))
        self.action.setText(action)
        self.action.setVisible(bool(action))
        self._shown_at = time.monotonic()
        self.show()

    def put_away_if_read(self) -> None:
        if time.monotonic() - self._shown_at > _READING_SECONDS:
            self.hide()
