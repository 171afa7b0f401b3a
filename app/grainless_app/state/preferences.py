"""What the window remembers, as one JSON file in the user's folder."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from grainless.core.errors import GrainlessError
from grainless.core.settings import Settings
from grainless.files.writing import write_atomically
from grainless.models.catalog import user_folder

FORMAT = 1
_REMEMBERED = ("task", "model", "scale", "strength", "colour_strength")  # a noise level belongs to one photo
_MOST_RECENT = 10


@dataclass
class Preferences:
    geometry: str = ""
    view: str = "wipe"
    theme: str = "system"
    inspector: bool = False
    keep_location: bool = True
    export_folder: str = ""
    recent: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    """The request of a run that has not ended, so that it can be resumed."""

    @classmethod
    def read(cls) -> "Preferences":
        """Whatever is missing or unreadable takes its default."""
        preferences = cls()
        with suppress(OSError, ValueError, TypeError):
            saved = dict(json.loads((user_folder() / "preferences.json").read_bytes()))
            for name, default in asdict(preferences).items():
                if isinstance(saved.get(name), type(default)):
                    setattr(preferences, name, saved[name])
        return preferences

    def write(self) -> None:
        with suppress(GrainlessError):  # a read-only home must not stop anyone working
            text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1)
            write_atomically(user_folder() / "preferences.json", text.encode())

    def restored_settings(self) -> Settings:
        with suppress(GrainlessError, TypeError):
            return Settings(**self.settings)
        return Settings()

    def remember_settings(self, settings: Settings) -> None:
        self.settings = {name: getattr(settings, name) for name in _REMEMBERED}

    def remember_file(self, path: str) -> None:
        self.recent = list(dict.fromkeys([path, *self.recent]))[:_MOST_RECENT]
