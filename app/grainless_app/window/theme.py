"""Light and dark. The greys are neutral, so that they do not tint the eye's sense of a photo."""

from PySide6.QtCore import QDir, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

import grainless_resources

THEMES = {"system": "Follow the System", "light": "Light", "dark": "Dark"}
ACCENT = "#2f6fde"

_Role = QPalette.ColorRole
_COLOURS = {  # light, dark
    (_Role.Window,): ("#f0f0f0", "#222222"),
    (_Role.AlternateBase,): ("#fcfcfc", "#2d2d2d"),  # a card
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#1b1b1b"),
    (_Role.Button,): ("#ffffff", "#3d3d3d"),
    (_Role.Light,): ("#e9e9e9", "#484848"),  # under the cursor
    (_Role.Midlight,): ("#d2d2d2", "#3d3d3d"),  # a button's edge
    (_Role.Mid,): ("#c6c6c6", "#505050"),
    (_Role.Shadow,): ("#e3e3e3", "#181818"),  # behind a row of choices
    (_Role.Dark,): ("#d6d6d6", "#131313"),  # behind the photo
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1c1c1c", "#ececec"),
    (_Role.PlaceholderText,): ("#5f5f5f", "#a8a8a8"),
    (_Role.Highlight, _Role.Accent, _Role.Link): (ACCENT, ACCENT),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
}


def backdrop(palette: QPalette) -> QColor:
    """Behind the photo."""
    return palette.color(_Role.Dark)


def apply_theme(theme: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = theme == "dark" or (theme == "system" and system_is_dark)
    palette = QPalette(QColor(_COLOURS[(_Role.Window,)][dark]))
    for roles, colours in _COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#8c8c8c"))
    application.setPalette(palette)
    QDir.setSearchPaths("icons", [str(grainless_resources.ICONS)])
    # Again at each change, since a style sheet keeps the colours that it first read.
    application.setStyleSheet(grainless_resources.STYLE_SHEET.read_text("utf-8"))
