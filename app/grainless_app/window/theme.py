"""Light and dark. The greys are neutral, so that they do not tint the eye's sense of a photo."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

THEMES = {"system": "Follow the System", "light": "Light", "dark": "Dark"}
ACCENT = "#2f6fde"

_Role = QPalette.ColorRole
_COLOURS = {  # light, dark
    (_Role.Window,): ("#f4f4f4", "#2a2a2a"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#1f1f1f"),
    (_Role.Button, _Role.AlternateBase, _Role.Light): ("#ffffff", "#3b3b3b"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1c1c1c", "#ececec"),
    (_Role.PlaceholderText,): ("#666666", "#a6a6a6"),
    (_Role.Mid, _Role.Midlight): ("#cfcfcf", "#4a4a4a"),
    (_Role.Dark,): ("#dcdcdc", "#161616"),
    (_Role.Highlight, _Role.Accent, _Role.Link): (ACCENT, ACCENT),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
}
_STYLE = """
QLabel[kind="hint"] { color: palette(placeholder-text); }
QLabel[kind="heading"] { font-weight: 600; }
QLabel[kind="title"] { font-size: 22pt; font-weight: 300; }
QPushButton, QToolButton[kind="choice"] {
    background: palette(button); border: 1px solid palette(mid); border-radius: 5px; padding: 6px 12px; }
QPushButton:hover, QPushButton:focus, QToolButton[kind="choice"]:hover, QToolButton[kind="choice"]:focus {
    border-color: palette(highlight); }
QPushButton:pressed { background: palette(mid); }
QPushButton[kind="primary"]:enabled, QToolButton[kind="choice"]:checked:enabled {
    background: palette(highlight); border-color: palette(highlight); color: palette(highlighted-text); }
QPushButton[kind="primary"]:focus, QToolButton[kind="choice"]:checked:focus { border-color: palette(text); }
QToolButton[kind="choice"] { padding: 5px 8px; }
QCheckBox::indicator:unchecked {
    width: 12px; height: 12px; border: 1px solid gray; border-radius: 2px; background: palette(base); }
QTreeView::item { padding: 4px 0; }
Filmstrip { padding-top: 6px; background: palette(window); }
QComboBox, QLineEdit, QAbstractSpinBox { min-height: 24px; }
QSlider::groove:horizontal { height: 4px; border-radius: 2px; background: palette(mid); }
QSlider::sub-page:horizontal:enabled { border-radius: 2px; background: palette(highlight); }
QSlider::handle:horizontal {
    width: 14px; margin: -6px 0; border-radius: 8px; background: white; border: 1px solid gray; }
QSlider::handle:horizontal:focus { border-color: palette(highlight); background: palette(highlight); }
QSlider { min-height: 20px; }
QProgressBar { border: none; border-radius: 3px; background: palette(mid); max-height: 6px; }
QProgressBar::chunk { border-radius: 3px; background: palette(highlight); }
QStatusBar::item { border: none; }
"""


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
    application.setStyleSheet(_STYLE)  # again, since it keeps the colours that it first read
