"""The controls that Qt lacks. Each signals the user's changes alone, and works from the keyboard."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QButtonGroup,
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QStyle,
    QToolButton,
    QWidget,
)

from grainless_app.window.widgets import button, having, label, styled

_POSITIONS = 200
_HANDLE = 14  # its width in the style sheet
_WINDOW_KEYS = (Qt.Key.Key_Z, Qt.Key.Key_Y, Qt.Key.Key_Left, Qt.Key.Key_Right)


class Switch(QCheckBox):
    """A check box that is drawn as a switch."""

    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, accessibleName=name, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedSize(self.sizeHint())

    def sizeHint(self) -> QSize:
        return QSize(38, 24)

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, track = self.palette(), QRectF(self.rect()).adjusted(3, 3, -3, -3)
        knob = QRectF(track.left() + 2, track.top() + 2, track.height() - 4, track.height() - 4)
        if self.isChecked():
            knob.moveRight(track.right() - 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            painter.setPen(QPen(palette.text(), 1.5) if self.hasFocus() else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(palette.highlight() if self.isChecked() else palette.mid())
            painter.drawRoundedRect(track, track.height() / 2, track.height() / 2)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(Qt.GlobalColor.white))
            painter.drawEllipse(knob)


class Choice(QFrame):
    """A row of buttons of which one is down."""

    chosen = Signal(object)

    def __init__(self, name: str, items: Mapping[Any, str]) -> None:
        super().__init__()
        styled(having(self, accessibleName=name), "choice")
        layout, self._group = QHBoxLayout(self), QButtonGroup(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.setSpacing(0)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = {
            value: having(QToolButton(), text=text, checkable=True) for value, text in items.items()
        }
        for index, made in enumerate(self.buttons.values()):
            made.setAccessibleName(f"{name}: {made.text()}")
            made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            self._group.addButton(made, index)
            layout.addWidget(made)
        self._group.idToggled.connect(self._announce)

    @property
    def value(self) -> Any:
        return next((value for value, made in self.buttons.items() if made.isChecked()), None)

    def select(self, value: object) -> None:
        """A value that no button has leaves them all up."""
        with QSignalBlocker(self):
            self._group.setExclusive(False)
            for own, made in self.buttons.items():
                made.setChecked(own == value)
            self._group.setExclusive(True)

    def _announce(self, index: int, is_down: bool) -> None:
        if is_down:
            self.chosen.emit(list(self.buttons)[index])


class Slider(QWidget):
    """A name, a slider and a number to type in, on one line. A double click puts back `usual`."""

    changed = Signal(float)

    def __init__(
        self,
        name: str,
        limits: tuple[float, float],
        usual: float,
        *,
        unit: str = "",
        decimals: int = 0,
        is_finer_near_zero: bool = False,
    ) -> None:
        super().__init__()
        self.gesture = object()
        """The same through one drag, or one spell of key presses."""
        self._usual, self._power = usual, 2 if is_finer_near_zero else 1
        self._reach = max(map(abs, limits))
        self.name = label(name)
        self.slider = having(
            QSlider(Qt.Orientation.Horizontal), singleStep=_POSITIONS // 40, pageStep=_POSITIONS // 8
        )
        self.slider.setRange(*map(self._position_of, limits))
        self.slider.setMinimumWidth(56)
        styled(self.slider, "centred" if limits[0] < 0 else "")
        self.number = having(QDoubleSpinBox(), decimals=decimals, suffix=unit, keyboardTracking=False)
        self.number.setRange(*limits)
        self.number.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.number.setFixedWidth(self.fontMetrics().horizontalAdvance("200%") + 12)
        styled(self.number, "flat")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        for part, stretch in ((self.name, 0), (self.slider, 1), (self.number, 0)):
            layout.addWidget(part, stretch)
            part.installEventFilter(self)
        self.number.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.describe(name)
        self.show_value(usual)
        self.slider.valueChanged.connect(lambda position: self.number.setValue(self._value_at(position)))
        self.number.valueChanged.connect(self._announce)

    @property
    def value(self) -> float:
        return self.number.value()

    def describe(self, name: str) -> None:
        """Name it for a screen reader."""
        self.slider.setAccessibleName(name)
        self.number.setAccessibleName(f"{name}, as a number")

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self.slider), QSignalBlocker(self.number):
            if self.number.value() != round(value, self.number.decimals()):  # or typing would be undone
                self.number.setValue(value)
            if round(self._value_at(self.slider.value()), self.number.decimals()) != self.number.value():
                self.slider.setValue(self._position_of(value))

    def eventFilter(self, part: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.FocusIn, QEvent.Type.MouseButtonPress):
            self.gesture = object()
            if part is self.slider and isinstance(event, QMouseEvent):
                self._jump_to(round(event.position().x()))
        elif kind == QEvent.Type.MouseButtonDblClick and part is not self.number:
            self.number.setValue(self._usual)
            return True
        elif isinstance(event, QKeyEvent) and kind == QEvent.Type.ShortcutOverride:
            # A number has no use for letters or for an undo of its own, so the window's shortcuts win.
            is_command = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            return event.key() in _WINDOW_KEYS if is_command else event.text().isalpha()
        elif kind == QEvent.Type.Wheel and isinstance(part, QWidget) and not part.hasFocus():
            event.ignore()  # the panel scrolls instead
            return True
        return False

    def _jump_to(self, x: int) -> None:
        """A press beside the handle brings it there, ready to be dragged."""
        slider = self.slider
        limits, span, x = (slider.minimum(), slider.maximum()), slider.width() - _HANDLE, x - _HANDLE // 2
        if abs(QStyle.sliderPositionFromValue(*limits, slider.value(), span) - x) > _HANDLE // 2:
            slider.setValue(QStyle.sliderValueFromPosition(*limits, x, span))

    def _announce(self, value: float) -> None:
        self.show_value(value)
        self.changed.emit(value)

    def _value_at(self, position: int) -> float:
        return math.copysign(self._reach * abs(position / _POSITIONS) ** self._power, position)

    def _position_of(self, value: float) -> int:
        return round(math.copysign(_POSITIONS * abs(value / self._reach) ** (1 / self._power), value))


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
