"""An open photo, and what the user has done to it. It holds no pixels unless it has no file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grainless_resources
from grainless.core.picture import Picture
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.files.photo import Photo
from grainless_app.state.strokes import StrokeMask, digest_of


@dataclass(frozen=True)
class Adjustments:
    settings: Settings | None = None
    """None follows the default for new photos."""
    masks: Mapping[Step, StrokeMask] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        masks = {
            step: (mask.is_inverted, [each.digest for each in mask.strokes])
            for step, mask in self.masks.items()
        }
        return digest_of([self.settings and self.settings.as_record(), masks])

    def as_record(self) -> dict[str, Any]:
        masks = {step.value: mask.as_record() for step, mask in self.masks.items()}
        return {"settings": self.settings and self.settings.as_record(), "masks": masks}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Adjustments":
        masks = {Step.named(name): StrokeMask.from_record(mask) for name, mask in record["masks"].items()}
        return cls(record["settings"] and Settings.from_record(record["settings"]), masks)


@dataclass(eq=False)
class Document:
    name: str
    path: Path | None = None
    adjustments: Adjustments = field(default_factory=Adjustments)
    exported: str = ""
    """The digest of the adjustments that it was last exported with."""
    failure: str = ""
    """Why it could not be opened or restored, when that was last tried."""
    export_failure: str = ""
    photo: Photo | None = None
    """For one that has no file, such as a pasted picture."""
    reference: Picture | None = None
    """A clean version to score against."""
    reference_path: Path | None = None

    @property
    def is_sample(self) -> bool:
        return self.path == grainless_resources.SAMPLE

    @property
    def own_path(self) -> Path | None:
        """Its file, if that is one of the user's."""
        return None if self.is_sample else self.path

    @property
    def is_adjusted(self) -> bool:
        return self.adjustments != Adjustments()
