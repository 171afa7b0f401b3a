"""The picture that a camera puts into its RAW file, to show while the samples are read."""

from pathlib import Path

import pyvips
import rawpy

from grainless.core.errors import GrainlessError
from grainless.core.picture import Picture
from grainless.files.photo import Metadata, Page
from grainless.files.raw import libraw
from grainless.files.vips import blob, image_of, pixels_of, upright

_ANY_SIDE = 65535


def embedded_preview(path: Path, side: int | None = None) -> Page | None:
    """Upright, and no longer than `side`. None if there is none to be had: opening the file will say why."""
    size = {"height": side or _ANY_SIDE, "size": "down", "no_rotate": True}
    try:
        with libraw.opened(path.read_bytes()) as raw:
            found, orientation = raw.extract_thumb(), libraw.orientation_of(raw)
        if isinstance(found.data, bytes):
            image = pyvips.Image.thumbnail_buffer(found.data, size["height"], **size)
        else:
            image = image_of(found.data).thumbnail_image(size["height"], **size)
        pixels = upright(pixels_of(image), orientation)
    except (GrainlessError, OSError, rawpy.LibRawError, pyvips.Error):
        return None
    return Page(Picture.from_array(pixels), 8, Metadata(icc=blob(image, "icc-profile-data")))
