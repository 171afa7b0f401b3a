"""Drawing a layer from cached tiles, which a thread of their own renders."""

from collections import OrderedDict
from collections.abc import Generator
from dataclasses import dataclass

from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from grainless.core.tiles import Rect
from grainless_app.state.layers import Layer, Stamp
from grainless_app.state.pyramid import TILE
from grainless_app.state.viewport import Viewport
from grainless_app.window.images import as_image
from grainless_app.window.worker import Worker

_CACHED_TILES = 500


@dataclass(frozen=True)
class Key:
    role: str
    """Layers in one role stand in for one another until their own tiles are ready."""
    enlargement: int
    factor: int
    area: Rect


class Tiles(QObject):
    ready = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._images: OrderedDict[Key, QImage] = OrderedDict()
        self._stamps: dict[Key, Stamp] = {}
        self._wanted: dict[Key, tuple[Layer, Stamp]] = {}
        self._worker = Worker(self)

    @property
    def is_busy(self) -> bool:
        return self._worker.is_busy

    def clear(self) -> None:
        self._worker.cancel_all()
        self._images.clear()
        self._stamps.clear()

    def close(self) -> None:
        self._worker.stop()

    def draw(self, painter: QPainter, role: str, layer: Layer, view: Viewport) -> None:
        """Draw what is ready, and note what is not. Call `request` once the whole frame is drawn."""
        factors = layer.factors
        fine_enough = [
            factor for factor in factors if factor * view.zoom <= 1.2 * layer.enlargement
        ] or factors[:1]
        levels = factors[len(fine_enough) - 1 :]
        for key in _keys(role, layer, levels[-1], view) + _keys(role, layer, levels[0], view):
            stamp, drawn = layer.stamp(key.factor, key.area), self._stamps.get(key)
            is_of_another = drawn is not None and drawn.lineage is not stamp.lineage
            if drawn != stamp and not (is_of_another and not layer.is_ready(key.factor, key.area)):
                self._wanted[key] = layer, stamp
        for key in _keys(role, layer, levels[0], view):
            place = _place(key, view)
            stand_ins = (
                k
                for factor in levels[1:]
                for k in _keys(role, layer, factor, view)
                if _place(k, view).contains(place.center())
            )
            found = key if key in self._images else next((k for k in stand_ins if k in self._images), None)
            if found:
                self._images.move_to_end(found)
                # Magnified pixels stay sharp.
                smooth = found.factor > 1 or view.zoom < layer.enlargement
                painter.save()
                painter.setClipRect(place, Qt.ClipOperation.IntersectClip)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
                painter.drawImage(_place(found, view), self._images[found])
                painter.restore()

    def request(self) -> None:
        wanted, self._wanted = self._wanted, {}
        # A round in hand is finished first, or a slider being dragged would starve the screen.
        if wanted and not self._worker.is_busy:
            self._worker.submit(lambda: _render(wanted), lambda _: self.ready.emit(), on_step=self._store)

    def _store(self, rendered: tuple[Key, Stamp, QImage]) -> None:
        key, self._stamps[key], self._images[key] = rendered
        self._images.move_to_end(key)
        while len(self._images) > _CACHED_TILES:
            self._stamps.pop(self._images.popitem(last=False)[0], None)
        self.ready.emit()


def _render(wanted: dict[Key, tuple[Layer, Stamp]]) -> Generator[tuple[Key, Stamp, QImage], None, None]:
    for key, (layer, stamp) in wanted.items():
        yield key, stamp, as_image(layer.render(key.factor, key.area))


def _keys(role: str, layer: Layer, factor: int, view: Viewport) -> list[Key]:
    whole = Rect(0, 0, view.photo[1], view.photo[0]).enlarged(layer.enlargement).shrunk(factor)
    grid = view.visible.enlarged(layer.enlargement).shrunk(factor * TILE)
    return [
        Key(role, layer.enlargement, factor, Rect(row, column, row + 1, column + 1).enlarged(TILE) & whole)
        for row in range(grid.top, grid.bottom)
        for column in range(grid.left, grid.right)
    ]


def _place(key: Key, view: Viewport) -> QRect:
    """Whole screen pixels, so that neighbours meet with no seam."""
    size, (width, height) = key.factor / key.enlargement, view.photo
    left, top = view.to_pane(key.area.left * size, key.area.top * size)
    right, bottom = view.to_pane(min(key.area.right * size, width), min(key.area.bottom * size, height))
    return QRect(left, top, right - left, bottom - top)
