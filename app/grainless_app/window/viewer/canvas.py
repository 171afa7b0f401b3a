"""The picture: before and after in four views, with zoom and pan."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from grainless_app.state.layers import Layer
from grainless_app.state.previews import Original
from grainless_app.state.viewport import Viewport
from grainless_app.window.theme import backdrop
from grainless_app.window.viewer import overlays
from grainless_app.window.viewer.tiles import Tiles

VIEWS = {"wipe": "Wipe", "side": "Side by side", "single": "Single", "removed": "Removed"}
ZOOM_STEP = 2**0.5

_GAP = 4
_GRIP = 14
_ARROWS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class Canvas(QWidget):
    moved = Signal()
    """The zoom, or the part in view, has changed."""
    pointed = Signal(float, float)
    """The cursor is at this x and y of the original."""
    stepped = Signal(int)
    """An arrow key has asked for the photo this many places on."""

    def __init__(self) -> None:
        super().__init__()
        self.viewport, self.tiles = Viewport(), Tiles(self)
        self.view, self.wipe = "wipe", 0.5
        self.layers: dict[str, Layer] = {}
        """By role: "original", and once there are such, "after", "removed", "rival" and "mask"."""
        self.message = ""
        """Shown when there are no layers."""
        self.brush_outline: tuple[QPointF, float, float] | None = None
        """Its centre, and its outer and inner radius."""
        self._has_alpha = self.is_peeking = self._wiping = False
        self._dragged_from: QPointF | None = None
        self.tiles.ready.connect(self.update)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(320, 160)
        self.setAccessibleName("Photo")
        self.setAccessibleDescription(
            "Arrows pan, or go to the next photo when all of this one is in view. "
            "Shift and arrows move the wipe, and Space shows the original."
        )

    def set_photo(self, original: Original) -> None:
        self.tiles.clear()
        self._has_alpha = original.picture.has_alpha
        self.viewport.set_photo(original.area.width, original.area.height, original.frame)

    def set_layers(self, layers: dict[str, Layer], enlargement: int) -> None:
        self.layers = layers
        self.viewport.set_enlargement(enlargement)
        self._changed()

    def set_view(self, view: str) -> None:
        self.view = view
        self._changed()

    def fit(self) -> None:
        self.viewport.fit()
        self._changed()

    def zoom_to(self, zoom: float, at: QPointF | None = None) -> None:
        self.viewport.zoom_to(zoom, None if at is None else self._in_pane(at))
        self._changed()

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        self.zoom_to(self.viewport.zoom * factor, at)

    def in_photo(self, point: QPointF) -> tuple[float, float]:
        """The x and y in the original of a point of this widget."""
        return self.viewport.to_photo(*self._in_pane(point))

    def _changed(self) -> None:
        ratio = self.devicePixelRatioF()
        width = (self.width() - _GAP) / 2 if self.view == "side" else self.width()
        self.viewport.pane = int(width * ratio), int(self.height() * ratio)
        self.viewport.settle()
        self.moved.emit()
        self.update()

    def _in_pane(self, point: QPointF) -> tuple[float, float]:
        x, y = point.x() * self.devicePixelRatioF(), point.y() * self.devicePixelRatioF()
        return x % self._second_pane() if self.view == "side" else x, y

    def _second_pane(self) -> int:
        return self.viewport.pane[0] + round(_GAP * self.devicePixelRatioF())

    def _parts(self) -> list[tuple[str, int, QRect]]:
        """Each role on show, how far its pane is from the left, and the part of that pane it fills."""
        pane = QRect(0, 0, *self.viewport.pane)
        left = "rival" if "rival" in self.layers else "original"
        right = "removed" if self.view == "removed" else "after"
        right = right if right in self.layers and not self.is_peeking else "original"
        if self.view == "side":
            return [(left, 0, pane), (right, self._second_pane(), pane)]
        if self.view == "wipe" and not self.is_peeking:
            split = round(self.wipe * pane.width())
            return [(left, 0, QRect(0, 0, split, pane.height())), (right, 0, pane.adjusted(split, 0, 0, 0))]
        return [(right, 0, pane)]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), backdrop(self.palette()))
            if not self.layers:
                overlays.draw_message(painter, self.message, QRectF(self.rect()), self.palette())
                return
            view, ratio, parts = self.viewport, self.devicePixelRatioF(), self._parts()
            (left, top), (right, bottom) = view.corners
            for role, shift, part in parts:
                painter.save()
                painter.scale(1 / ratio, 1 / ratio)
                painter.translate(shift, 0)
                painter.setClipRect(part & QRect(left, top, right - left, bottom - top))
                if self._has_alpha and role != "removed":
                    painter.fillRect(part, overlays.chequerboard())
                self.tiles.draw(painter, role, self.layers[role], view)
                if "mask" in self.layers and role == parts[-1][0] and not self.is_peeking:
                    self.tiles.draw(painter, "mask", self.layers["mask"], view)
                painter.restore()
            self.tiles.request()
            for index, (role, shift, part) in enumerate(parts):
                area = QRectF((part.x() + shift) / ratio, 0, part.width() / ratio, self.height())
                is_waiting = index == 1 and role == "original" and not self.is_peeking
                text = "Not restored yet" if is_waiting else self.layers[role].label
                overlays.draw_label(painter, text, area, at_right=self.view == "wipe" and index == 1)
            if self.view == "wipe" and not self.is_peeking:
                overlays.draw_wipe(painter, self.wipe * self.width(), self.height())
            if self.brush_outline:
                overlays.draw_brush(painter, *self.brush_outline)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._changed()

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._changed()
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 240), event.position())

    def _is_on_wipe(self, point: QPointF) -> bool:
        return self.view == "wipe" and abs(point.x() - self.wipe * self.width()) <= _GRIP

    def _move_wipe(self, wipe: float) -> None:
        self.wipe = min(max(wipe, 0.01), 0.99)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from, self._wiping = event.position(), self._is_on_wipe(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_from, self._wiping = None, False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.viewport.fits:
            self.zoom_to(max(self.viewport.enlargement, 2 * int(self.viewport.zoom)), event.position())
        else:
            self.fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._wiping:
            self._move_wipe(point.x() / self.width())
        elif self._dragged_from is not None:
            moved, self._dragged_from = (point - self._dragged_from) * self.devicePixelRatioF(), point
            self.viewport.pan(moved.x(), moved.y())
            self._changed()
        else:
            self.setCursor(
                Qt.CursorShape.SplitHCursor if self._is_on_wipe(point) else Qt.CursorShape.OpenHandCursor
            )
        self.pointed.emit(*self.in_photo(point))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        x, y = _ARROWS.get(Qt.Key(event.key()), (0, 0))
        if event.key() == Qt.Key.Key_Space:
            self._peek(True)
        elif x and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._move_wipe(self.wipe - x / 20)
        elif x and self.viewport.fits:
            self.stepped.emit(-x)
        elif x or y:
            self.viewport.pan(x * self.viewport.pane[0] / 8, y * self.viewport.pane[1] / 8)
            self._changed()
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._peek(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._peek(False)

    def _peek(self, peeking: bool) -> None:
        self.is_peeking = peeking
        self.update()
