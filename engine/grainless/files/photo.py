"""A photo as it was in its file: upright pages, each with its metadata."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels, white_of
from grainless.files.exif import Exif
from grainless.files.photoshop import Resource
from grainless.files.placement import Placement
from grainless.files.trailers import Trailer


@dataclass(frozen=True)
class Metadata:
    icc: bytes | None = None
    exif: Exif | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None
    """Bare IPTC-IIM records."""
    dpi: tuple[float, float] | None = None
    comment: bytes | None = None
    """A JPEG's or a GIF's."""
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()
    """A PNG's text and colour chunks, by type."""
    resources: tuple[Resource, ...] = ()
    """Photoshop's, apart from the IPTC records."""
    code_points: tuple[int, int] | None = None
    """The primaries and the transfer, as ITU-T H.273 numbers them, if the transfer is PQ or HLG."""
    icc_is_implied: bool = False
    """Whether `icc` was built from `png_chunks` or `code_points`, which some formats keep in its place."""


@dataclass(frozen=True, eq=False)
class NoData:
    """The part of a map that was not measured. The picture is transparent there."""

    value: float
    area: Pixels
    """H×W×1, of 0 and 1."""
    added_alpha: bool
    """Whether the file had no alpha of its own."""


@dataclass(frozen=True, eq=False)
class Layout:
    """What a TIFF holds around a picture. Its pixels stay at their own size until they are saved."""

    subfile_type: int = 0
    is_planar: bool = False
    is_further_channel: bool = False
    """Whether it shares a directory with the page before it."""
    extra_samples: Pixels | None = None
    """Neither colour nor alpha, such as a scan's infrared. They are carried, and not restored."""
    alpha_place: int = 0
    """How many extra samples or further channels come before the alpha."""
    photometric: int | None = None
    """Where the values are shown in some other way than as plain greys."""
    colour_map: Pixels | None = None
    no_data: NoData | None = None
    is_rescaled: bool = False
    """Whether the values are no longer those that the file's calibration is for."""
    companions: tuple["Page", ...] = ()
    """Masks and infrared pages that follow it. They too are carried."""


@dataclass(frozen=True)
class Page:
    picture: Picture
    bits: int
    """Of a channel in the file. The picture's type may have more."""
    metadata: Metadata = Metadata()
    declares_range: bool = False
    """Whether black and white were stated by the file, and not inferred from its data."""
    shows_full_range: bool = False
    """Whether viewers take its type's ends for black and white, whatever its data spans."""
    description: str = ""
    """How it was restored, if it was."""
    scale: tuple[float, float] = (1, 1)
    """How many times wider and taller it is than `metadata` describes."""
    layout: Layout = Layout()

    @property
    def shown(self) -> Picture:
        """The picture on the scale that a viewer would show it at."""
        picture, full = self.picture, white_of(self.picture.pixels.dtype)
        if self.shows_full_range and (picture.black, picture.white) != (0, full):
            return replace(picture, black=0, white=full)
        return picture

    @property
    def placement(self) -> Placement:
        orientation = self.metadata.exif.orientation if self.metadata.exif else 1
        return Placement((self.picture.width, self.picture.height), orientation, self.scale)

    def with_picture(self, picture: Picture) -> "Page":
        """`picture` shows the same scene, at any size."""
        across, down = self.scale
        scale = across * picture.width / self.picture.width, down * picture.height / self.picture.height
        return replace(self, picture=picture, scale=scale)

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
    """What else the file holds that no result will, such as "the animation"."""
    trailer: Trailer = field(default_factory=Trailer)
