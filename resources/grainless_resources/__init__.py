"""Files that ship with Grainless."""

from pathlib import Path

_FOLDER = Path(__file__).parent

MODELS = _FOLDER / "models"
SAMPLE = _FOLDER / "sample.jpg"
ICON = _FOLDER / "icon.svg"
ICONS = _FOLDER / "icons"
STYLE_SHEET = _FOLDER / "window.qss"
