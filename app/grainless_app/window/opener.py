"""The ways into the window: the file dialogs, the sample, dropping and pasting."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

import grainless_resources
from grainless.files.formats import SUFFIXES
from grainless.models.catalog import is_weights_file
from grainless_app.state.documents import Document
from grainless_app.window.images import as_photo
from grainless_app.window.session import Session
from grainless_app.window.worker import Worker

PHOTO_FILTER = f"Photos ({' '.join(f'*{s} *{s.upper()}' for s in SUFFIXES)});;All files (*)"
SAMPLE_NAME = "Sample, with simulated noise"


def paths_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Opener:
    def __init__(self, window: QWidget, session: Session, worker: Worker) -> None:
        self._window, self._session, self._worker = window, session, worker

    def open(self, paths: list[Path]) -> None:
        """Photos and folders are opened, and weights are imported."""
        for path in filter(is_weights_file, paths):
            self._worker.submit(
                partial(_import_model, path), self._imported, on_error=self._session.failed.emit
            )
        if photos := [path for path in paths if not is_weights_file(path)]:
            self._session.preferences.remember_file(str(photos[0].absolute()))
            self._session.open(photos)

    def choose_photos(self) -> None:
        folder = str(self._session.preferences.last_folder)
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open photos", folder, PHOTO_FILTER)
        self.open([Path(name) for name in names])

    def choose_folder(self) -> None:
        folder = str(self._session.preferences.last_folder)
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder", folder):
            self.open([Path(name)])

    def open_sample(self) -> None:
        self._session.add([Document(SAMPLE_NAME, grainless_resources.SAMPLE)])

    def take(self, data: QMimeData) -> None:
        """Open what was dropped or pasted."""
        if paths := paths_in(data):
            self.open(paths)
        elif data.hasImage() and not (image := QImage(data.imageData())).isNull():
            self._worker.submit(
                partial(as_photo, image),
                lambda photo: self._session.add([Document("Pasted picture", photo=photo)]),
            )

    def paste(self) -> None:
        self.take(QGuiApplication.clipboard().mimeData())

    def _imported(self, name: str) -> None:
        self._session.use_model(name)
        self._session.noticed.emit(f"Imported the model {name}.")


def _import_model(path: Path) -> str:
    from grainless.models.loading import import_model

    return import_model(path)
