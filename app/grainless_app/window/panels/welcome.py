"""What the window shows before a photo is open."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

import grainless_resources
from grainless_app.window.files import Files
from grainless_app.window.widgets import button, having, label, row


class Welcome(QWidget):
    def __init__(self, files: Files) -> None:
        super().__init__()
        self.open = button("Open Photos…", files.choose_photos, primary=True)
        self.sample = button("Try the Sample", files.open_sample)
        icon = having(QLabel(), pixmap=QIcon(str(grainless_resources.ICON)).pixmap(QSize(112, 112)))
        layout = QVBoxLayout(self)
        layout.setSpacing(16)
        layout.addStretch(4)
        for part in (
            icon,
            label("Drop a photo here", "title"),
            label("Remove noise and JPEG damage, or upscale. Nothing leaves your computer.", "hint"),
            row(self.open, self.sample),
            label("JPEG · PNG · TIFF · WebP · AVIF · HEIC · BMP · camera RAW", "hint"),
        ):
            layout.addWidget(part, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch(5)
