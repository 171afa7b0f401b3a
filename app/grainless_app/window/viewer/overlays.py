"""What is drawn over and under the picture."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPalette, QPen

_SHADE = QColor(20, 20, 22, 175)
_INSET = 12
_SQUARE = 10


def chequerboard() -> QBrush:
    image = QImage(2, 2, QImage.Format.Format_RGB32)
    for x, y in ((0, 0), (0, 1), (1, 0), (1, 1)):
        image.setPixelColor(x, y, QColor("#cccccc" if x == y else "#999999"))
    return QBrush(image.scaled(2 * _SQUARE, 2 * _SQUARE))


def draw_label(painter: QPainter, text: str, area: QRectF, at_right: bool) -> None:
    """In a top corner of `area`, if there is room."""
    metrics = painter.fontMetrics()
    box = QRectF(area.left() + _INSET, _INSET, metrics.horizontalAdvance(text) + 20, metrics.height() + 8)
    if at_right:
        box.moveRight(area.right() - _INSET)
    if area.contains(box):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_SHADE)
        painter.drawRoundedRect(box, 6, 6)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def draw_wipe(painter: QPainter, x: float, height: float) -> None:
    middle = QPointF(round(x), height / 2)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(QRectF(middle.x() - 1, 0, 2, height), QColor(255, 255, 255, 220))
    painter.setPen(QPen(QColor(Qt.GlobalColor.white), 1.6))
    painter.setBrush(QColor(35, 35, 38))
    painter.drawEllipse(middle, 15, 15)
    for side in (-1, 1):
        painter.drawPolyline(
            [middle + QPointF(side * across, down) for across, down in ((3, -5), (8, 0), (3, 5))]
        )


def draw_brush(painter: QPainter, centre: QPointF, outer: float, inner: float) -> None:
    """Dark under light, so that it shows on any photo."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in ((QColor(0, 0, 0, 110), 2.6), (QColor(255, 255, 255, 230), 1.1)):
        for radius, style in ((outer, Qt.PenStyle.SolidLine), (inner, Qt.PenStyle.DotLine)):
            painter.setPen(QPen(colour, width, style))
            painter.drawEllipse(centre, radius, radius)


def draw_message(painter: QPainter, text: str, area: QRectF, palette: QPalette) -> None:
    painter.setPen(palette.placeholderText().color())
    margin = area.width() / 8
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(area.adjusted(margin, 0, -margin, 0), flags, text)
