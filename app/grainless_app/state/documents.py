"""The photos that are open. Only the one being shown is kept in memory."""

from dataclasses import dataclass
from pathlib import Path

from grainless.core.picture import Picture
from grainless.core.settings import Settings
from grainless.files.photo import Photo


@dataclass(eq=False)
class Document:
    name: str
    settings: Settings
    path: Path | None = None
    photo: Photo | None = None
    """For one that has no file, such as a pasted picture."""
    reference: Picture | None = None
    """A clean version to score against."""
