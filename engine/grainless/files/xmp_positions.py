"""The positions and sizes in XMP, which follow the picture when it is turned or resized."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from xml.dom import minidom

from grainless.files.placement import Placement

# Lengths in pixels, across and then down.
_UPRIGHT_LENGTHS = (
    ("FullPanoWidthPixels", "FullPanoHeightPixels"),
    ("CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels"),
    ("CroppedAreaLeftPixels", "CroppedAreaTopPixels"),
)


class Fields:
    """The simple values of one structure, which XMP writes as attributes or as elements."""

    def __init__(self, element: minidom.Element) -> None:
        self._nodes: dict[str | None, minidom.Attr | minidom.Text] = {}
        for holder in (element, *(child for child in children(element) if child.localName == "Description")):
            self._nodes |= {attribute.localName: attribute for attribute in holder.attributes.values()}
            for child in children(holder):
                if len(child.childNodes) == 1 and isinstance(child.firstChild, minidom.Text):
                    self._nodes[child.localName] = child.firstChild

    def text(self, name: str) -> str:
        return (self._nodes[name].nodeValue or "").strip() if name in self._nodes else ""

    def number(self, name: str) -> float:
        """Raises `ValueError` if there is none."""
        value = self.text(name)
        return float(Fraction(value)) if "/" in value else float(value)

    def put(self, name: str, value: object) -> None:
        if name in self._nodes:
            self._nodes[name].nodeValue = f"{value:.10g}" if isinstance(value, float) else str(value)

    def move(self, across: str, down: str, function: Callable[[float, float], tuple[object, object]]) -> None:
        """Replace a pair of numbers, if both are there."""
        with suppress(ValueError, ArithmeticError):
            moved = function(self.number(across), self.number(down))
            self.put(across, moved[0])
            self.put(down, moved[1])


def children(element: minidom.Element) -> Iterator[minidom.Element]:
    return (child for child in list(element.childNodes) if isinstance(child, minidom.Element))


def move_positions(root: minidom.Element, placement: Placement) -> None:
    for description in children(root):
        _move_plain_values(Fields(description), placement)
    for element in root.getElementsByTagName("*"):
        with suppress(ValueError, ArithmeticError):  # a region that cannot be read marks nothing
            if element.localName == "RegionList":
                _move_regions(element, placement)
            elif element.localName == "RegionBoundary":
                _move_boundary(element, placement)
            elif element.localName == "li" and (fields := Fields(element)).text("Rectangle"):
                x, y, width, height = map(float, fields.text("Rectangle").split(","))
                moved = _box(placement.point, x, y, width, height)
                fields.put("Rectangle", ", ".join(f"{value:.6f}" for value in moved))


def _move_plain_values(fields: Fields, placement: Placement) -> None:
    def resolutions(across: float, down: float) -> tuple[str, str]:
        across, down = placement.lengths(across, down)
        return f"{round(across * 100)}/100", f"{round(down * 100)}/100"

    for names in _UPRIGHT_LENGTHS:
        for name, factor in zip(names, placement.scale, strict=True):
            with suppress(ValueError, ArithmeticError):
                fields.put(name, round(fields.number(name) * factor))
    fields.move("FocalPlaneXResolution", "FocalPlaneYResolution", resolutions)
    fields.move("CalibratedOpticalCenterX", "CalibratedOpticalCenterY", placement.pixel)
    with suppress(ValueError, ArithmeticError):
        fields.put("CalibratedFocalLength", fields.number("CalibratedFocalLength") * placement.scale[0])
    with suppress(ValueError, ArithmeticError):
        edges = ("CropLeft", "CropTop", "CropRight", "CropBottom")
        left, top, right, bottom = map(fields.number, edges)
        x, y, width, height = _box(placement.point, left, top, right - left, bottom - top)
        for name, value in zip(edges, (x, y, x + width, y + height), strict=True):
            fields.put(name, value)


def _move_regions(regions: minidom.Element, placement: Placement) -> None:
    """The Metadata Working Group's form, and ACDSee's copy of it: each area's centre, width and height."""
    assert isinstance(regions.parentNode, minidom.Element)
    for element in children(regions.parentNode):
        if element.localName == "AppliedToDimensions":
            size = Fields(element)
            stated, stored = (size.text("w"), size.text("h")), tuple(map(str, placement.stored_size))
            if placement.swaps_sides and stored != stated == stored[::-1]:  # marked on the upright picture
                placement = replace(placement, orientation=1)
            size.put("w", placement.size[0])
            size.put("h", placement.size[1])
    for element in regions.getElementsByTagName("*"):
        if element.localName in ("Area", "ALGArea", "DLYArea"):
            area = Fields(element)
            in_pixels = area.text("unit") == "pixel"
            area.move("x", "y", placement.pixel if in_pixels else placement.point)
            area.move("w", "h", placement.lengths if in_pixels else placement.sides)


def _move_boundary(boundary: minidom.Element, placement: Placement) -> None:
    """IPTC's form: a rectangle's corner and size, a circle's centre and radius, or a polygon's points."""
    fields = Fields(boundary)
    in_pixels = fields.text("rbUnit") == "pixel"
    move = placement.pixel if in_pixels else placement.point
    if fields.text("rbW"):
        names = ("rbX", "rbY", "rbW", "rbH")
        for name, value in zip(names, _box(move, *map(fields.number, names)), strict=True):
            fields.put(name, value)
        return
    for element in (boundary, *boundary.getElementsByTagNameNS("*", "li")):
        Fields(element).move("rbX", "rbY", move)
    radius = fields.number("rbRx") * placement.scale[0]
    fields.put("rbRx", radius if in_pixels else radius * placement.stored_size[0] / placement.size[0])


def _box(
    move: Callable[[float, float], tuple[float, float]], x: float, y: float, width: float, height: float
) -> tuple[float, float, float, float]:
    (left, top), (right, bottom) = move(x, y), move(x + width, y + height)
    return min(left, right), min(top, bottom), abs(right - left), abs(bottom - top)
