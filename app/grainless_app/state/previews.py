"""The pages that are held in memory: the one on screen, and its neighbours as far as there is room."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from grainless.core.jobs import Notify
from grainless.core.settings import Settings
from grainless.files.formats import RAW_SUFFIXES
from grainless.files.paths import reachable
from grainless.files.photo import Page, Photo
from grainless_app.state.documents import Adjustments, Document
from grainless_app.state.pyramid import pyramid_of

if TYPE_CHECKING:
    from grainless.pipeline.restoration import Restoration

_SCREENFUL = 2048  # pixels, along the longer side
SPARE_BYTES = 1 << 30
"""For all the pages that are not on screen."""


class Original:
    """A page ready to be drawn. Build it off the window's thread."""

    def __init__(self, page: Page) -> None:
        self.page, self.picture = page, page.picture
        self.area = self.picture.area
        self.frame = self.picture.sensor.crop if self.picture.sensor else self.area
        self.levels = pyramid_of(self.picture.pixels)


@dataclass(frozen=True, eq=False)
class Result:
    restoration: Restoration
    adjustments: Adjustments
    """What it was made for, with the settings filled in."""
    lineage: object
    """The same for results that differ only in what is applied at once, such as strengths."""
    seconds: float
    """About how long the whole page takes. It is 0 for the default models, which are not worth timing."""


@dataclass(eq=False)
class Preview:
    """One page, as far as it has been read and restored. Only the window's thread changes it."""

    document: Document
    page_index: int = 0
    photo: Photo | None = None
    original: Original | None = None
    embedded: Original | None = None
    """The camera's own rendering of a RAW file, shown until `original` is there."""
    result: Result | None = None
    failure: str = ""
    report: str = ""
    """Where and how quickly it was restored."""

    @property
    def nbytes(self) -> int:
        if not (self.photo and self.original):
            return 0
        pages = sum(page.picture.pixels.nbytes for page in self.photo.pages)
        levels = sum(level.nbytes for factor, level in self.original.levels.items() if factor > 1)
        return pages + levels + (self.result.restoration.nbytes if self.result else 0)

    @property
    def can_be_dng(self) -> bool:
        from grainless.pipeline.plan import needs_development

        is_raw = self.original is not None and self.original.picture.sensor is not None
        return is_raw and not (self.result and needs_development(self.result.restoration.settings))

    def adjust(self, settings: Settings) -> bool:
        """Apply `settings` and the photo's masks if that needs no waiting, and return whether it is done."""
        wanted = Adjustments(settings, self.document.adjustments.masks)
        if self.result is None or self.result.adjustments == wanted:
            return self.result is not None
        restoration = self.result.restoration.adjusted(settings, wanted.masks)
        if restoration:
            self.result = replace(self.result, restoration=restoration, adjustments=wanted)
        return restoration is not None


def camera_preview(path: Path, side: int = _SCREENFUL) -> Page | None:
    """The picture that is embedded in a RAW file."""
    if path.suffix.lower() not in RAW_SUFFIXES or not reachable(path).is_file():
        return None
    from grainless.files.raw.preview import embedded_preview

    return embedded_preview(path, side)


def read_embedded(document: Document) -> Original | None:
    page = camera_preview(document.path) if document.path else None
    return Original(page) if page else None


def read_page(document: Document, index: int, photo: Photo | None) -> tuple[Photo, Original]:
    """`photo` is the document's, if it has been read."""
    from grainless.files.opening import open_photo

    photo = photo or document.photo
    if photo is None:
        assert document.path
        photo = open_photo(document.path)
    return photo, Original(photo.pages[index])


def build_result(original: Original, wanted: Adjustments, earlier: Result | None, notify: Notify) -> Result:
    """It takes over the tiles of the steps that `earlier` has already run in the same way."""
    from grainless.pipeline.restoration import Restoration

    assert wanted.settings
    restoration = Restoration(
        original.picture, wanted.settings, notify, wanted.masks, earlier.restoration if earlier else None
    )
    has_other_models = any(wanted.settings[step].model for step in restoration.steps)
    return Result(restoration, wanted, object(), restoration.seconds() if has_other_models else 0)


def prepare_overview(original: Original, restoration: Restoration) -> None:
    """Shrink the restored tiles to about a screenful, which is most of the work of first drawing them."""
    longest = max(original.area.height, original.area.width)
    factor = restoration.enlargement * min(each for each in original.levels if longest <= each * _SCREENFUL)
    restoration.render(restoration.area.shrunk(factor), factor, original.levels)


def within_budget(previews: Iterable[Preview]) -> list[Preview]:
    """Those of `previews` that fit into the spare memory. The first have the first claim."""
    kept, room = [], SPARE_BYTES
    for preview in previews:
        if preview.nbytes <= room:
            kept.append(preview)
            room -= preview.nbytes
    return kept
