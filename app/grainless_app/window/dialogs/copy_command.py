"""A button that copies a command, quoted for the user's shell."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QPushButton

from grainless_app.state.shells import shells_of
from grainless_app.window.widgets import add_action, having, styled


class CopyCommand(QPushButton):
    """Where there are several shells, it asks which. If `words` gives none, nothing is copied."""

    def __init__(self, words: Callable[[], Sequence[str]], platform: str = sys.platform) -> None:
        super().__init__("Copy Command")
        having(self, autoDefault=False)
        self._words, shells = words, shells_of(platform)
        if len(shells) == 1:
            self.clicked.connect(lambda: self._copy(*shells.values()))
            return
        styled(self, "menu").setMenu(menu := QMenu(self))
        for name, join in shells.items():
            add_action(menu, f"For {name}", partial(self._copy, join))

    def _copy(self, join: Callable[[Sequence[str]], str]) -> None:
        if words := self._words():
            QGuiApplication.clipboard().setText(join(words))
