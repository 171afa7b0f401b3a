"""The brush: its bar of controls, and what it does with the mouse over the canvas."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from grainless.core.steps import Step
from grainless_app.state.outlook import STEP_NAMES
from grainless_app.state.strokes import Stroke, StrokeMask
from grainless_app.window.inputs import Choice, Slider
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.viewer.canvas import Canvas
from grainless_app.window.widgets import button, combo, having, label, row

_MASKED = [step for step in Step if not step.enlarges]
_SIZE_STEP = 1.25
_Key, _Event = Qt.Key, QEvent.Type


class Brush(QWidget):
    """It paints while it is shown."""

    tint_changed = Signal()

    def __init__(self, session: Session, previewer: Previewer, canvas: Canvas) -> None:
        super().__init__()
        self._session, self._shoot, self._canvas = session, session.shoot, canvas
        self._previewer = previewer
        self._stroke: Stroke | None = None
        self._under: dict[Step, StrokeMask] = {}
        self._cursor: QPointF | None = None
        self.tool = Choice("Brush", {"paint": "Paint", "erase": "Erase"})
        self.tool.select("paint")
        self.tool.setToolTip("Paint where the step should act less. Hold Alt to erase.")
        steps = {step.value: STEP_NAMES[step] for step in _MASKED}
        self.step = combo("The step that the brush holds back", {None: "All steps", **steps})
        self.step.setMinimumContentsLength(9)
        self.diameter = Slider("Size", (4, 600), 100, is_finer_near_zero=True)
        self.softness = Slider("Softness", (0, 100), 60, unit="%")
        self.opacity = Slider("Amount", (5, 100), 100, unit="%")
        self.tinted = having(QCheckBox("Show mask"), checked=True)
        self.invert, self.clear = button("Invert", self._invert), button("Clear", self._clear)
        layout = QGridLayout(self)
        layout.setContentsMargins(10, 0, 10, 8)
        layout.setHorizontalSpacing(18)
        choices = row(
            self.tool, label("to hold back", "hint"), self.step, None, self.tinted, self.invert, self.clear
        )
        layout.addWidget(choices, 0, 0, 1, 3)
        for place, slider in enumerate((self.diameter, self.softness, self.opacity)):
            slider.describe(f"Brush: {slider.name.text()}")
            slider.changed.connect(self._outline)
            layout.addWidget(slider, 1, place)
        self.tinted.toggled.connect(self.tint_changed)
        self.step.activated.connect(self.tint_changed)
        session.shown.connect(self._lift)
        canvas.installEventFilter(self)
        self.hide()

    @property
    def steps(self) -> list[Step]:
        return [Step.named(name)] if (name := self.step.currentData()) else _MASKED

    @property
    def tinted_masks(self) -> list[StrokeMask]:
        if self.isHidden() or not self.tinted.isChecked():
            return []
        return [mask for mask in map(self._shoot.mask, self.steps) if not mask.is_blank]

    def set_active(self, is_active: bool) -> None:
        self.setVisible(is_active)
        self._lift()
        self._outline()
        self.tint_changed.emit()

    def eventFilter(self, canvas: QObject, event: QEvent) -> bool:
        if self.isHidden():
            return False
        if isinstance(event, QMouseEvent):
            return self._take_mouse(event)
        if isinstance(event, QKeyEvent) and event.type() == _Event.KeyPress:
            return self._take_key(event)
        if event.type() == _Event.Leave:
            self._cursor = None
            self._outline()
        return False

    def _take_mouse(self, event: QMouseEvent) -> bool:
        """The other buttons still pan, and so does the left one while Space is held."""
        self._cursor = event.position()
        self._outline()
        if event.type() == _Event.MouseMove:
            if self._stroke:
                self._draw(self._stroke.extended(self._canvas.in_photo(event.position())))
            self._canvas.setCursor(Qt.CursorShape.CrossCursor)
            return bool(self._stroke) or not event.buttons()
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        if event.type() == _Event.MouseButtonRelease:
            self._lift()
        elif not self._canvas.is_peeking:
            self._press(event.position(), event.modifiers())
            return True
        return False

    def _take_key(self, event: QKeyEvent) -> bool:
        if event.key() in (_Key.Key_BracketLeft, _Key.Key_BracketRight):
            factor = _SIZE_STEP if event.key() == _Key.Key_BracketRight else 1 / _SIZE_STEP
            self.diameter.number.setValue(self.diameter.value * factor)
        elif event.key() in (_Key.Key_Return, _Key.Key_Enter):
            self._cursor = QPointF(self._canvas.rect().center())
            self._press(self._cursor, event.modifiers())
            self._lift()
            self._outline()
        else:
            return False
        return True

    def _press(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        """The size is the one on screen, so zooming in paints finer."""
        canvas = self._canvas
        if not self._previewer.original:
            return
        radius = self.diameter.value / 2 * canvas.devicePixelRatioF() / canvas.viewport.zoom
        erases = (self.tool.value == "erase") != bool(modifiers & Qt.KeyboardModifier.AltModifier)
        softness, opacity = self.softness.value / 100, self.opacity.value / 100
        self._under = {step: self._shoot.mask(step) for step in self.steps}
        self._draw(Stroke((canvas.in_photo(point),), max(1, radius), softness, opacity, erases))

    def _draw(self, stroke: Stroke) -> None:
        if stroke is not self._stroke:
            self._stroke = stroke
            changes = self._shoot.with_masks(self._under, lambda step: self._under[step].painted(stroke))
            self._session.adjust("Erase" if stroke.erases else "Paint", changes, stroke.gesture)

    def _lift(self) -> None:
        self._stroke = None

    def _outline(self) -> None:
        radius = self.diameter.value / 2
        if self._cursor is None or self.isHidden():
            self._canvas.brush_outline = None
        else:
            self._canvas.brush_outline = self._cursor, radius, radius * (1 - self.softness.value / 100)
        self._canvas.update()

    def _invert(self) -> None:
        shoot = self._shoot
        self._session.adjust(
            "Invert Mask", shoot.with_masks(self.steps, lambda step: shoot.mask(step).inverted())
        )

    def _clear(self) -> None:
        self._session.adjust("Clear Mask", self._shoot.with_masks(self.steps, lambda _: StrokeMask()))
