"""What the window remembers, as one JSON file in the user's folder."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from grainless.core.errors import GrainlessError
from grainless.core.export import ExportOptions
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.files.writing import write_atomically
from grainless.models.catalog import user_folder

FORMAT = 2
_MOST_RECENT = 10
_MOST_SHOOTS = 50


@dataclass
class Preferences:
    geometry: str = ""
    view: str = "wipe"
    theme: str = "system"
    inspector: bool = False
    keep_location: bool = True
    export: dict[str, Any] = field(default_factory=dict)
    """The other `ExportOptions`."""
    export_beside: bool = False
    export_earlier: str = "keep"
    export_folder: str = ""
    """The last one. It is offered only for pictures that come from no folder."""
    export_folders: dict[str, str] = field(default_factory=dict)
    """By the folder that the photos came from."""
    recent: list[str] = field(default_factory=list)
    open_photos: list[str] = field(default_factory=list)
    current_photo: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    """The default for new photos."""
    training: dict[str, Any] = field(default_factory=dict)
    """The request of a run that has not ended, so that it can be resumed."""

    @classmethod
    def read(cls) -> "Preferences":
        """Whatever is missing or unreadable takes its default."""
        preferences = cls()
        with suppress(OSError, ValueError, TypeError):
            saved = dict(json.loads((user_folder() / "preferences.json").read_bytes()))
            for name, default in asdict(preferences).items():
                if _is_like(saved.get(name), default):
                    setattr(preferences, name, saved[name])
            # Format 1 named a task even if the user never chose one.
            if saved.get("format") == 1 and preferences.defaults == Settings().only(Step.DENOISE):
                preferences.settings = {}
        return preferences

    def write(self) -> None:
        with suppress(GrainlessError):  # a read-only home must not stop anyone working
            text = json.dumps({"format": FORMAT, **vars(self)}, indent=1)
            write_atomically(user_folder() / "preferences.json", text.encode())

    @property
    def defaults(self) -> Settings:
        with suppress(GrainlessError):
            return Settings.from_record(self.settings)
        return Settings()

    @property
    def export_options(self) -> ExportOptions:
        options = ExportOptions()
        with suppress(GrainlessError, TypeError):
            options = ExportOptions(**self.export)
        return replace(options, keep_location=self.keep_location)

    def remember_export_options(self, options: ExportOptions) -> None:
        self.export = asdict(options)
        self.keep_location = self.export.pop("keep_location")

    def export_folder_for(self, source: Path | None) -> Path:
        if source is None:
            return Path(self.export_folder or Path.home() / "restored")
        return Path(str(self.export_folders.get(str(source), source / "restored")))

    def remember_export_folder(self, source: Path | None, folder: Path) -> None:
        self.export_folder = str(folder)
        if source is not None:
            others = [item for item in self.export_folders.items() if item[0] != str(source)]
            self.export_folders = dict([(str(source), str(folder)), *others][:_MOST_SHOOTS])

    @property
    def last_folder(self) -> Path:
        return Path(self.recent[0]).parent if self.recent else Path.home()

    def remember_file(self, path: str) -> None:
        self.recent = list(dict.fromkeys([path, *self.recent]))[:_MOST_RECENT]


def _is_like(value: object, default: object) -> bool:
    if isinstance(value, list) and not all(isinstance(item, str) for item in value):
        return False
    return isinstance(value, type(default))
