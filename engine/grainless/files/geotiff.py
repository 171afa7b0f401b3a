"""GeoTIFF's and GDAL's tags, which place a picture on a map."""

from contextlib import suppress
from xml.etree import ElementTree

import numpy as np

from grainless.files import harmless
from grainless.files.directories import ASCII, DOUBLE, Directory
from grainless.files.placement import Placement

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS = 33550, 33922, 34264, 34735
_GDAL_METADATA, NO_DATA, _CAMERA_MODEL = 42112, 42113, 50844
POSITION_TAGS = (_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS, 34736, 34737, _CAMERA_MODEL)
GDAL_TAGS = (_GDAL_METADATA, NO_DATA)
_PIXEL_IS_POINT = (1025, 0, 1, 2)


def no_data_value(directory: Directory) -> float | None:
    try:
        return float((directory.data(NO_DATA) or b"").strip(b"\0").replace(b",", b"."))
    except ValueError:
        return None


def move_on_map(directory: Directory, placement: Placement, lost: list[str]) -> None:
    """Make the result cover the ground that the stored picture did."""
    keys = directory.numbers(_KEYS)
    # Whole raster coordinates stand for pixels' corners, unless a key says that they are their centres.
    half = 0.5 if any(keys[n : n + 4] == _PIXEL_IS_POINT for n in range(4, len(keys), 4)) else 0
    origin, right, below = (
        np.array(placement.pixel(x + half, y + half)) - half for x, y in ((0, 0), (1, 0), (0, 1))
    )
    forward = np.eye(4)
    forward[:2, [0, 1, 3]] = np.stack([right - origin, below - origin, origin], 1)

    scale, numbers = directory.numbers(_PIXEL_SCALE), directory.numbers(_TIE_POINTS)
    ties = np.reshape(numbers[: len(numbers) // 6 * 6], (-1, 6)).astype(float)
    matrix = np.reshape(values, (4, 4)) if len(values := directory.numbers(_TRANSFORMATION)) == 16 else None
    if placement.is_turned and len(scale) > 1 and len(ties):  # a scale cannot express a turn
        column, row, _, east, north, _ = ties[0]
        matrix = np.diag([scale[0], -scale[1], 0, 1])
        matrix[:2, 3] = east - column * scale[0], north + row * scale[1]
        del directory.fields[_PIXEL_SCALE], directory.fields[_TIE_POINTS]
    else:
        if len(ties):
            ties[:, :2] = ties[:, :2] @ forward[:2, :2].T + origin
            directory.put(_TIE_POINTS, DOUBLE, *ties.ravel())
        if len(scale) > 1:
            sides = np.divide(placement.sides(*scale[:2]), placement.scale)
            directory.put(_PIXEL_SCALE, DOUBLE, *sides, *scale[2:])
    if matrix is not None:
        directory.put(_TRANSFORMATION, DOUBLE, *(matrix @ np.linalg.inv(forward)).ravel())
    if _CAMERA_MODEL in directory.fields:
        _move_camera_model(directory, placement, lost)


def _move_camera_model(directory: Directory, placement: Placement, lost: list[str]) -> None:
    """A satellite's rational polynomials, whose offsets and scales are in rows and columns."""
    model = list(directory.numbers(_CAMERA_MODEL))
    if placement.is_turned or len(model) != 92:
        del directory.fields[_CAMERA_MODEL]
        lost.append("the satellite's camera model")
        return
    for offset, factor in zip((3, 2), placement.scale, strict=True):
        model[offset] = (model[offset] + 0.5) * factor - 0.5
        model[offset + 5] *= factor
    directory.put(_CAMERA_MODEL, DOUBLE, *model)


def renew_gdal_items(directory: Directory, keep_location: bool, is_rescaled: bool) -> None:
    """Statistics describe the old pixels, and so may the scale and the offset of their values."""
    if (text := directory.data(_GDAL_METADATA)) is None:
        return
    if not keep_location:
        del directory.fields[_GDAL_METADATA]
    with suppress(ElementTree.ParseError, LookupError, ValueError):
        kept = ElementTree.Element("GDALMetadata")
        for item in ElementTree.fromstring(text.strip(b"\0")):
            is_harmless = item.get("role") in harmless.GDAL_ROLES
            is_stale = item.get("name", "").startswith("STATISTICS_") or (
                is_rescaled and item.get("role") in ("scale", "offset", "unittype")
            )
            if (keep_location or is_harmless) and not is_stale:
                kept.append(item)
        directory.fields.pop(_GDAL_METADATA, None)
        if len(kept):
            directory.put_bytes(_GDAL_METADATA, ASCII, ElementTree.tostring(kept, "unicode").encode() + b"\0")
