"""Small widgets and dialogs. Text is always plain, so a file's name is never read as markup."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

Widget = TypeVar("Widget", bound=QWidget)
_Button = QMessageBox.StandardButton


def having(widget: Widget, **properties: object) -> Widget:
    """`widget`, with these of its Qt properties set."""
    for name, value in properties.items():
        if not widget.setProperty(name, value):
            raise AttributeError(name)
    return widget


def label(text: str = "", kind: str = "", wraps: bool = False) -> QLabel:
    """`kind` is "hint", "heading" or "title"."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    made.setProperty("kind", kind)
    return made


def button(text: str, on_click: Callable[[], object], primary: bool = False) -> QPushButton:
    made = having(QPushButton(text), autoDefault=False)
    made.setProperty("kind", "primary" * primary)
    made.clicked.connect(lambda: on_click())
    return made


def combo(name: str, items: Mapping[Any, str]) -> QComboBox:
    made = having(QComboBox(), accessibleName=name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    fill(made, items, None)
    return made


def fill(box: QComboBox, items: Mapping[Any, str], current: object) -> None:
    """Give `box` these values and texts. It signals `activated` for the user's choices alone."""
    if [(box.itemData(index), box.itemText(index)) for index in range(box.count())] != list(items.items()):
        box.clear()
        for value, text in items.items():
            box.addItem(text, value)
    box.setCurrentIndex(list(items).index(current) if current in items else 0)


def row(*parts: QWidget | None, spacing: int = 8) -> QWidget:
    """None is a stretch."""
    return _box(QHBoxLayout(), parts, spacing)


def column(*parts: QWidget | None, spacing: int = 6) -> QWidget:
    return _box(QVBoxLayout(), parts, spacing)


def _box(layout: QBoxLayout, parts: tuple[QWidget | None, ...], spacing: int) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part)
    return box


def scrolling(content: QWidget) -> QScrollArea:
    """A side panel, which scrolls if the window is too short for it."""
    content.setContentsMargins(14, 12, 14, 8)
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


class Choice(QWidget):
    """A row of buttons of which one is down."""

    chosen = Signal(object)

    def __init__(self, name: str, items: Mapping[Any, str]) -> None:
        super().__init__()
        having(self, accessibleName=name)
        layout, group = QHBoxLayout(self), QButtonGroup(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        self.buttons = {
            value: having(QToolButton(), text=text, checkable=True) for value, text in items.items()
        }
        for index, made in enumerate(self.buttons.values()):
            made.setProperty("kind", "choice")
            made.setAccessibleName(f"{name}: {made.text()}")
            made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            group.addButton(made, index)
            layout.addWidget(made)
        group.idClicked.connect(lambda index: self.chosen.emit(list(items)[index]))

    def select(self, value: object) -> None:
        self.buttons[value].setChecked(True)


class FolderField(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.edit = having(QLineEdit(), accessibleName=name)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.edit)
        layout.addWidget(button("Choose…", self._browse))

    @property
    def path(self) -> Path | None:
        return Path(self.edit.text()).expanduser() if self.edit.text().strip() else None

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, self.edit.accessibleName(), self.edit.text()):
            self.edit.setText(folder)


class Progress(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, maximum=1000, textVisible=False, accessibleName=name)
        self._started = time.monotonic()

    def show_done(self, done: float) -> None:
        if done == 0:
            self._started = time.monotonic()
        self.setValue(round(1000 * done))

    def time_left(self) -> str:
        done = self.value() / 1000
        return time_left((time.monotonic() - self._started) * (1 - done) / done) if done > 0 else ""


def time_left(seconds: float) -> str:
    return f"about {round(seconds / 60)} min left" if seconds > 90 else f"about {round(seconds)} s left"


def _message(parent: QWidget | None, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, "Grainless", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def tell(parent: QWidget | None, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning) -> None:
    """Show `text` without waiting. More that comes meanwhile joins the same box."""
    boxes = (
        parent.findChildren(QMessageBox, "notice", Qt.FindChildOption.FindDirectChildrenOnly)
        if parent
        else []
    )
    if box := next((box for box in boxes if box.isVisible()), None):
        box.setText("\n\n".join(list(dict.fromkeys([*box.text().split("\n\n"), text]))[-8:]))
    else:
        box = _message(parent, text, icon)
        box.setObjectName("notice")
        box.open()


def confirm(parent: QWidget, question: str) -> bool:
    box = _message(parent, question, QMessageBox.Icon.Question)
    box.setStandardButtons(_Button.Yes | _Button.No)
    box.setDefaultButton(_Button.No)
    return box.exec() == _Button.Yes
