"""How ImageJ, OME and tifffile describe a stack in a TIFF: its axes, sizes, labels and calibration."""

import json
import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import numpy as np

from grainless.files import harmless
from grainless.files.directories import ASCII, BYTE, LONG, Directory
from grainless.files.photo import Page
from grainless.files.placement import Placement

DESCRIPTION = 270
IMAGEJ_TAGS = _IMAGEJ_SIZES, _IMAGEJ_BLOCKS = 50838, 50839
_VALUE_CALIBRATION = re.compile(rb"(?m)^(min|max|cf|c\d|vunit)=.*")
_SIGNS = {"ImageJ": rb"(ImageJ|SCIFIO)=", "OME": rb"(?s)<.*?(<|:|\b)OME[ >]", "shape": rb'\{.*?"shape": ?\['}


def stack_kind(directory: Directory) -> str | None:
    """A key of `_SIGNS`."""
    text = directory.data(DESCRIPTION) or b""
    return next((kind for kind, sign in _SIGNS.items() if re.match(sign, text)), None)


def renew_stack(directory: Directory, page: Page, keep_location: bool, lost: list[str]) -> None:
    """Describe a result that has all of the stored planes, each like `page` in a directory of its own."""
    placement, dtype = page.placement, page.picture.pixels.dtype
    if (kind := stack_kind(directory)) is None:
        return
    text = directory.fields.pop(DESCRIPTION).data.rstrip(b"\0")
    try:
        if kind == "ImageJ":
            text = _VALUE_CALIBRATION.sub(b"", text) if page.layout.is_rescaled else text
            text = _imagej_description(text, placement, keep_location)
            _renew_imagej_blocks(directory, page, keep_location, lost)
        elif kind == "OME":
            text = _ome_description(text, placement, dtype, keep_location, lost)
        else:
            text = _shape_description(text, placement, keep_location)
    except (ValueError, LookupError, TypeError, ExpatError, struct.error):
        for tag in IMAGEJ_TAGS:
            directory.fields.pop(tag, None)
        lost.append("the stack's description, which is damaged")
        return
    directory.put_bytes(DESCRIPTION, ASCII, text + b"\0")


def _imagej_description(text: bytes, placement: Placement, keep_location: bool) -> bytes:
    lines = [line.partition("=") for line in text.decode("latin-1").splitlines()]
    values = {key: value for key, equals, value in lines if equals}
    if placement.is_changed and values.keys() & {"xorigin", "yorigin"}:
        x, y = placement.pixel(float(values.get("xorigin", 0)), float(values.get("yorigin", 0)))
        values |= {"xorigin": str(x), "yorigin": str(y)}
    kept = (key for key in values if keep_location or key in harmless.IMAGEJ_KEYS)
    return "".join(f"{key}={values[key]}\n" for key in kept).encode("latin-1")


def _renew_imagej_blocks(directory: Directory, page: Page, keep_location: bool, lost: list[str]) -> None:
    """Labels, ranges, colour tables, notes and selections, after a header of their kinds and counts."""
    sizes, data = [int(size) for size in directory.numbers(_IMAGEJ_SIZES)], directory.data(_IMAGEJ_BLOCKS)
    if not (sizes and data):
        return
    ends = np.cumsum([0, *sizes]).tolist()
    head, *blocks = (data[start:end] for start, end in pairwise(ends))
    entry = struct.Struct(directory.order + "II")
    kept = [head[:4]]
    for number, count in entry.iter_unpack(head[4:]):
        kind, own, blocks = number.to_bytes(4), blocks[:count], blocks[count:]
        if kind in (b"roi ", b"over"):
            is_kept = not page.placement.is_changed
            if not is_kept:
                lost.append("ImageJ's selections and overlays")
        elif kind == b"rang":
            is_kept = not page.layout.is_rescaled
        else:
            is_kept = keep_location or kind in (b"luts", b"labl")
        if kind == b"labl" and not keep_location:  # after its first line, a label holds a file's own notes
            encoding = "utf-16-le" if directory.order == "<" else "utf-16-be"
            names = (label.decode(encoding, "replace").partition("\n")[0] for label in own)
            own = [name.encode(encoding) for name in names]
        if is_kept:
            kept[0] += entry.pack(number, count)
            kept += own
    del directory.fields[_IMAGEJ_SIZES], directory.fields[_IMAGEJ_BLOCKS]
    if len(kept) > 1:
        directory.put(_IMAGEJ_SIZES, LONG, *map(len, kept))
        directory.put_bytes(_IMAGEJ_BLOCKS, BYTE, b"".join(kept))


def _ome_description(
    text: bytes, placement: Placement, dtype: np.dtype, keep_location: bool, lost: list[str]
) -> bytes:
    document = minidom.parseString(text)
    root = document.documentElement
    assert root

    def named(name: str) -> Iterator[minidom.Element]:
        return iter(document.getElementsByTagNameNS("*", name))

    # A plane that names this very file would be fetched from the original, by its old name.
    unwanted = [
        e for e in named("UUID") if e.firstChild and e.firstChild.nodeValue == root.getAttribute("UUID")
    ]
    if not keep_location:
        unwanted += [element for element in named("*") if element.localName not in harmless.OME_ELEMENTS]
    if any(element not in unwanted for element in named("UUID")):
        lost.append("new names for the other files of its OME set")
    elif root.hasAttribute("UUID"):
        root.removeAttribute("UUID")
    for element in unwanted:
        if element.parentNode:
            element.parentNode.removeChild(element)
    for pixels in named("Pixels"):
        _renew_ome_pixels(pixels, placement, dtype)
    for union in named("Union") if placement.is_changed else ():
        for shape in union.childNodes:
            if isinstance(shape, minidom.Element):
                _move_ome_shape(shape, placement)
    return document.toxml("UTF-8")


def _renew_ome_pixels(pixels: minidom.Element, placement: Placement, dtype: np.dtype) -> None:
    type_name = {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
    if pixels.getAttribute("Type") not in (type_name, "bit"):
        pixels.setAttribute("Type", type_name)
        pixels.setAttribute("SignificantBits", str(8 * dtype.itemsize))
    if not placement.is_changed:
        return
    sizes = placement.lengths(int(pixels.getAttribute("SizeX")), int(pixels.getAttribute("SizeY")))
    steps = [pixels.getAttribute(f"PhysicalSize{axis}") for axis in ("YX" if placement.swaps_sides else "XY")]
    for axis, size, step, factor in zip("XY", sizes, steps, placement.scale, strict=True):
        pixels.setAttribute(f"Size{axis}", str(round(size)))
        if step:
            pixels.setAttribute(f"PhysicalSize{axis}", str(float(step) / factor))


def _move_ome_shape(shape: minidom.Element, placement: Placement) -> None:
    def numbers(*names: str) -> list[float]:
        return [float(shape.getAttribute(name)) for name in names]

    moved: dict[str, float] = {}
    for x, y in (("X", "Y"), ("X1", "Y1"), ("X2", "Y2")):
        if shape.hasAttribute(x):
            moved[x], moved[y] = placement.pixel(*numbers(x, y))
    for x, y in (("Width", "Height"), ("RadiusX", "RadiusY")):
        if shape.hasAttribute(x):
            moved[x], moved[y] = placement.lengths(*numbers(x, y))
    if "Width" in moved:  # a turn may bring the far corner to the top left
        left, top, width, height = numbers("X", "Y", "Width", "Height")
        right, bottom = placement.pixel(left + width, top + height)
        moved["X"], moved["Y"] = min(moved["X"], right), min(moved["Y"], bottom)
    for name, value in moved.items():
        shape.setAttribute(name, str(value))
    if points := shape.getAttribute("Points").split():
        pairs = (placement.pixel(*map(float, point.split(","))) for point in points)
        shape.setAttribute("Points", " ".join(f"{x},{y}" for x, y in pairs))


def _shape_description(text: bytes, placement: Placement, keep_location: bool) -> bytes:
    facts = json.loads(text)
    facts.pop("truncated", None)
    if not keep_location:
        facts = {key: facts[key] for key in ("shape", "axes") if key in facts}
    shape, stored = facts["shape"], list(placement.stored_size[::-1])
    if placement.is_changed:
        row_axis = max(n for n in range(len(shape)) if shape[n : n + 2] == stored)
        shape[row_axis : row_axis + 2] = placement.size[::-1]
    return json.dumps(facts).encode()
