"""Small widgets and dialogs. Text is always plain, so a file's name is never read as markup."""

import html
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMenu,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

from grainless_app.state.waiting import Countdown

Widget = TypeVar("Widget", bound=QWidget)
_Button = QMessageBox.StandardButton


def having(widget: Widget, **properties: object) -> Widget:
    """`widget`, with these of its Qt properties set."""
    for name, value in properties.items():
        if not widget.setProperty(name, value):
            raise AttributeError(name)
    return widget


def styled(widget: Widget, kind: str) -> Widget:
    """`widget`, looking as the style sheet says for this `kind`."""
    widget.setProperty("kind", kind)
    return widget


def label(text: str = "", kind: str = "", wraps: bool = False) -> QLabel:
    """`kind` is "hint", "heading" or "title"."""
    return styled(QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps), kind)


def plain_tip(text: str) -> str:
    """`text` for a tool tip, which would otherwise read it as markup."""
    return "<p>" + html.escape(text).replace("\n", "<br>") + "</p>"


def button(text: str, on_click: Callable[[], object], primary: bool = False) -> QPushButton:
    made = styled(having(QPushButton(text), autoDefault=False), "primary" if primary else "")
    made.clicked.connect(lambda: on_click())
    return made


def add_action(menu: QMenu, text: str, act: Callable[[], object], *keys: str) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: act())
    return action


def menu_text(text: str) -> str:
    """`text` for a menu or a button, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def combo(name: str, items: Mapping[Any, str]) -> QComboBox:
    made = having(QComboBox(), accessibleName=name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    made.setItemDelegate(QStyledItemDelegate(made))  # Fusion's own takes no notice of the style sheet
    made.setMaxVisibleItems(20)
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
    content.setContentsMargins(10, 8, 10, 4)
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


class Progress(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, maximum=1000, textVisible=False, accessibleName=name)
        self._countdown = Countdown()

    def show_done(self, done: float) -> None:
        self._countdown.note(done)
        self.setValue(round(1000 * done))

    def time_left(self) -> str:
        return self._countdown.time_left


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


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
