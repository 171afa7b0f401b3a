"""The program's icon, in the formats that Windows and macOS take."""

from pathlib import Path

from PIL import ImageQt
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

import grainless_resources


def write_icon(path: Path) -> str:
    """Its ending, .ico or .icns, names the format."""
    reader = QImageReader(str(grainless_resources.ICON))
    reader.setScaledSize(QSize(1024, 1024))
    ImageQt.fromqimage(reader.read()).save(path)
    return str(path)
