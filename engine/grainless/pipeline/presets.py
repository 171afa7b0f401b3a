"""Named settings, kept in the user's folder and shared by the window and the command. No torch."""

import json
import re
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.core.settings import Settings
from grainless.files.writing import write_atomically
from grainless.models.catalog import user_folder

FORMAT = 1


def _files() -> dict[str, Path]:
    return {path.stem: path for path in (user_folder() / "presets").glob("[!.]*.json")}


def _find(name: str) -> Path | None:
    """Letter case does not count, as on some file systems it cannot."""
    return next((path for known, path in _files().items() if known.casefold() == name.casefold()), None)


def _existing(name: str) -> Path:
    if path := _find(name):
        return path
    names = list_presets()
    remedy = f"The presets are {', '.join(names)}." if names else "None has been saved yet."
    raise GrainlessError(f"There is no preset called {name}. {remedy}")


def list_presets() -> list[str]:
    return sorted(_files(), key=str.casefold)


def load_preset(name: str) -> Settings:
    path = _existing(name)
    with about(path):
        try:
            saved = json.loads(path.read_bytes())
            is_newer, record = saved["format"] > FORMAT, saved.get("settings")
        except (ValueError, LookupError, TypeError) as error:
            raise GrainlessError("The preset is damaged.") from error
        if is_newer:
            raise GrainlessError("It was made by a newer Grainless. Update to use it.")
        return Settings.from_record(record)


def save_preset(name: str, settings: Settings) -> None:
    """It replaces a preset of that name. The device belongs to the machine, and is not kept."""
    if not re.fullmatch(r'[^\x00-\x1f<>:"/\\|?*.\s][^\x00-\x1f<>:"/\\|?*]{0,59}', name):
        raise GrainlessError(f"{name!r} cannot be a preset's name. Use up to 60 letters, digits and spaces.")
    record = settings.as_record()
    del record["device"]
    text = json.dumps({"format": FORMAT, "settings": record}, indent=1)
    write_atomically(_find(name) or user_folder() / "presets" / f"{name}.json", text.encode())


def remove_preset(name: str) -> None:
    path = _existing(name)
    with about(path):
        path.unlink()
