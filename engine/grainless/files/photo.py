"""A photo as it was in its file: upright pages, each with its metadata."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.files.exif import Exif


@dataclass(frozen=True)
class Metadata:
    icc: bytes | None = None
    exif: Exif | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None
    """Bare IPTC-IIM records."""
    dpi: tuple[float, float] | None = None
    comment: bytes | None = None
    """A JPEG's."""
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()
    """A PNG's text and colour chunks, by type."""
    icc_is_implied: bool = False
    """Whether `icc` was built from the colour chunks, which a PNG can keep in its place."""


@dataclass(frozen=True)
class Page:
    picture: Picture
    bits: int
    """Of a channel in the file. The picture's type may have more."""
    metadata: Metadata = Metadata()
    declares_range: bool = False
    """Whether black and white were stated by the file, and not inferred from its data."""
    description: str = ""
    """How it was restored, if it was."""
    enlargement: int = 1
    """How many times wider it is than `metadata` describes."""

    @property
    def shown(self) -> Picture:
        """The picture on the scale that a viewer would show it at."""
        return self.picture

    def as_stored(self, pixels: Pixels) -> Pixels:
        """`pixels` rounded to the few greys of a page with under 8 bits."""
        if self.bits >= 8:
            return pixels
        step = 255 / (2**self.bits - 1)
        rounded: Pixels = (np.rint(np.arange(256) / step) * step).astype(np.uint8)[pixels]
        return rounded


@dataclass(frozen=True)
class Photo:
    pages: tuple[Page, ...]
    kind: str
    """As `kind_of` gives it."""
    path: Path | None = None
    digest: str = ""
    """The SHA-256 of the file, by which a result names its source."""
    lossless: bool = True
    unread: tuple[str, ...] = ()
    """What else the file holds that no result will, such as "the HDR gain map"."""
