"""The photos that are open. Only the one being shown is kept in memory."""

from dataclasses import dataclass
from pathlib import Path

from grainless.photos.photo import Photo
from grainless.picture import Picture
from grainless.settings import Settings


@dataclass(eq=False)
class Document:
    name: str
    settings: Settings
    path: Path | None = None
    photo: Photo | None = None
    """For one that has no file, such as a pasted picture."""
    reference: Picture | None = None
    """A clean version to score against."""
