"""What the window shows before a photo is open."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

import grainless_resources
from grainless.files.formats import KINDS
from grainless_app.window.opener import Opener
from grainless_app.window.widgets import button, having, label, row


class Welcome(QWidget):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self.open = button("Open Photos…", opener.choose_photos, primary=True)
        self.folder = button("Open a Folder…", opener.choose_folder)
        self.sample = button("Try the Sample", opener.open_sample)
        icon = having(QLabel(), pixmap=QIcon(str(grainless_resources.ICON)).pixmap(QSize(112, 112)))
        layout = QVBoxLayout(self)
        layout.setSpacing(16)
        layout.addStretch(4)
        for part in (
            icon,
            label("Drop photos or a folder here", "title"),
            label("Remove noise and JPEG damage, sharpen and upscale. Nothing leaves your computer.", "hint"),
            row(self.open, self.folder, self.sample),
            label(" · ".join(dict.fromkeys(kind.label for kind in KINDS.values())), "hint"),
        ):
            layout.addWidget(part, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch(5)
