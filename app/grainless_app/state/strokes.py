"""A mask as the brush strokes that made it. It is small to store and undo, and exact at any zoom."""

import hashlib
import json
import math
import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from grainless.core.masks import Weights
from grainless.core.tiles import Rect

Point = tuple[float, float]
"""x and y, in the original's pixels."""

_SPACING = 0.2  # of the radius. Closer points would cost time and change nothing that shows.
_CACHED_BYTES = 48 << 20


def digest_of(record: object) -> str:
    return hashlib.sha256(json.dumps(record).encode()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Stroke:
    points: tuple[Point, ...]
    radius: float
    softness: float
    """The share of the radius over which it fades."""
    opacity: float = 1.0
    erases: bool = False
    gesture: object = field(default_factory=object)
    """The same for every stage of one stroke as it grows."""
    _segments_in: dict[Rect, list[int]] = field(default_factory=dict, init=False, repr=False)

    def as_record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("points", "radius", "softness", "opacity", "erases")}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.as_record())

    def extended(self, point: Point) -> "Stroke":
        if math.dist(point, self.points[-1]) < max(1, _SPACING * self.radius):
            return self
        return replace(self, points=(*self.points, point))

    @cached_property
    def _segments(self) -> list[tuple[Point, Point, Rect]]:
        """Each one's ends, and the box that it can colour. The first is the dab where the stroke began."""
        segments = []
        for start, end in pairwise((self.points[0], *self.points)):
            (left, right), (top, bottom) = map(sorted, zip(start, end, strict=True))
            box = Rect(int(top), int(left), int(bottom), int(right)).grown(math.ceil(self.radius) + 2)
            segments.append((start, end, box))
        return segments

    def segments_in(self, area: Rect) -> list[int]:
        if area not in self._segments_in:
            self._segments_in[area] = [
                index for index, (_, _, box) in enumerate(self._segments) if (box & area).area
            ]
        return self._segments_in[area]

    def paint(self, weights: Weights, area: Rect, factor: int) -> None:
        """Change `weights`, which are those of `area` in the photo shrunk `factor` times."""
        segments = [self._segments[index] for index in self.segments_in(area.enlarged(factor))]
        boxes = [box.shrunk(factor) & area for _, _, box in segments]
        top, left = min(box.top for box in boxes), min(box.left for box in boxes)
        touched = Rect(top, left, max(box.bottom for box in boxes), max(box.right for box in boxes))
        squares = np.full((touched.height, touched.width), (self.radius + 1) ** 2, np.float32)
        for (start, end, _), box in zip(segments, boxes, strict=True):
            nearest = squares[box.inside(touched).slices]
            np.minimum(nearest, _squared_distances(start, end, box, factor), out=nearest)
        cover = ((self.radius - np.sqrt(squares)) / max(1, self.softness * self.radius)).clip(0, 1)
        cover *= cover * (3 - 2 * cover) * self.opacity
        painted = weights[touched.inside(area).slices]
        painted += (float(self.erases) - painted) * cover


def _squared_distances(start: Point, end: Point, area: Rect, factor: int) -> Weights:
    """From the centre of each pixel of `area` to the line between two points."""
    x = (np.arange(area.left, area.right, dtype=np.float32) + 0.5) * factor - start[0]
    y = (np.arange(area.top, area.bottom, dtype=np.float32)[:, None] + 0.5) * factor - start[1]
    across, down = end[0] - start[0], end[1] - start[1]
    length_squared = max(across**2 + down**2, 1e-6)
    along = (x * (across / length_squared) + y * (down / length_squared)).clip(0, 1)
    squares: Weights = (x - along * across) ** 2 + (y - along * down) ** 2
    return squares


@dataclass(frozen=True)
class StrokeMask:
    """A step acts fully until it is painted over. Any thread may call it."""

    strokes: tuple[Stroke, ...] = ()
    is_inverted: bool = False

    @property
    def is_blank(self) -> bool:
        return not self.strokes and not self.is_inverted

    def painted(self, stroke: Stroke) -> "StrokeMask":
        """Painting holds a step back and erasing lets it act, whether or not the mask is inverted."""
        if self.is_inverted:
            stroke = replace(stroke, erases=not stroke.erases)
        return replace(self, strokes=(*self.strokes, stroke))

    def inverted(self) -> "StrokeMask":
        return replace(self, is_inverted=not self.is_inverted)

    def revision(self, area: Rect) -> Hashable:
        """It changes only if the weights in `area` do, so that a stroke redraws little. None is all ones."""
        parts = tuple(
            (stroke.gesture, stroke.erases, found[-1])
            for stroke in self.strokes
            if (found := stroke.segments_in(area))
        )
        return (self.is_inverted, parts) if self.is_inverted or parts else None

    def weights(self, area: Rect, factor: int = 1) -> Weights | None:
        covered = area.enlarged(factor)
        strokes = tuple(stroke for stroke in self.strokes if stroke.segments_in(covered))
        if not strokes:
            return np.zeros((area.height, area.width), np.float32) if self.is_inverted else None
        weights = _EARLIER.weights(strokes[:-1], area, factor)
        strokes[-1].paint(weights, area, factor)
        return 1 - weights if self.is_inverted else weights

    def as_record(self) -> dict[str, Any]:
        return {"strokes": [stroke.as_record() for stroke in self.strokes], "inverted": self.is_inverted}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "StrokeMask":
        strokes = (
            Stroke(**{**stroke, "points": tuple((x, y) for x, y in stroke["points"])})
            for stroke in record["strokes"]
        )
        return cls(tuple(strokes), record["inverted"])


class _EarlierStrokes:
    """The weights under the newest stroke, kept so that painting is no slower after a hundred strokes."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[tuple[Stroke, ...], Weights]] = OrderedDict()
        self._lock = threading.Lock()

    def weights(self, strokes: tuple[Stroke, ...], area: Rect, factor: int) -> Weights:
        """A new array."""
        key = strokes[:1], area, factor
        with self._lock:
            done, weights = self._kept.get(key, ((), None))
        if weights is None or done != strokes[: len(done)]:
            done, weights = (), np.ones((area.height, area.width), np.float32)
        weights = weights.copy()
        for stroke in strokes[len(done) :]:
            stroke.paint(weights, area, factor)
        if len(strokes) > len(done):
            with self._lock:
                self._kept.pop(key, None)
                self._kept[key] = strokes, weights.copy()
                while sum(kept.nbytes for _, kept in self._kept.values()) > _CACHED_BYTES:
                    self._kept.popitem(last=False)
        return weights


_EARLIER = _EarlierStrokes()
