"""The open photos, as a row of thumbnails."""

import html
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QKeyEvent, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QFrame, QListView, QListWidget, QListWidgetItem

from grainless_app.state.documents import Document
from grainless_app.state.layers import for_display
from grainless_app.window.images import as_image
from grainless_app.window.session import Session
from grainless_app.window.worker import Worker

_THUMBNAIL = QSize(96, 64)


class Filmstrip(QListWidget):
    """Thumbnails are made for the photos in view alone, so a large folder opens at once."""

    def __init__(self, session: Session, worker: Worker) -> None:
        super().__init__()
        self._session, self._worker = session, worker
        self._listed: list[Document] = []
        self._asked: set[Document] = set()
        self._busy = False
        self._blank = _framed(None)
        self.setAccessibleName("Open photos")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setWrapping(False)
        self.setUniformItemSizes(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setIconSize(_THUMBNAIL)
        self.setGridSize(_THUMBNAIL + QSize(20, 28))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(self.gridSize().height() + 22)
        self.currentRowChanged.connect(self._choose)
        self.horizontalScrollBar().valueChanged.connect(self._next_thumbnail)
        session.documents_changed.connect(self._show)
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete and self._session.current:
            self._session.remove(self._session.current)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._next_thumbnail()

    def _choose(self, row: int) -> None:
        if row >= 0:
            self._session.show(self._listed[row])

    def _show(self) -> None:
        documents, current = self._session.documents, self._session.current
        with QSignalBlocker(self):
            kept = set(documents)
            for row in reversed(range(len(self._listed))):
                if self._listed[row] not in kept:
                    self.takeItem(row)
            self._asked &= kept
            for document in documents[self.count() :]:
                item = QListWidgetItem(self._blank, document.name, self)
                item.setToolTip(f"<p>{html.escape(str(document.path or document.name))}</p>")
            self._listed = list(documents)
            self.setCurrentRow(documents.index(current) if current else -1)
        self.setVisible(len(documents) > 1)
        self._next_thumbnail()

    def _next_thumbnail(self) -> None:
        if self._busy or self.isHidden():
            return
        first = max(
            0, self.indexAt(self.viewport().rect().center()).row() - self.width() // _THUMBNAIL.width()
        )
        near = self._listed[first : first + 2 * self.width() // _THUMBNAIL.width() + 1]
        if document := next((document for document in near if document not in self._asked), None):
            self._asked.add(document)
            self._busy = True
            self._worker.submit(
                partial(_thumbnail, document),
                partial(self._set, document),
                on_error=lambda _: self._set(document, None),
            )

    def _set(self, document: Document, image: QImage | None) -> None:
        self._busy = False
        if document in self._listed:
            self.item(self._listed.index(document)).setIcon(_framed(image))
        self._next_thumbnail()


def _thumbnail(document: Document) -> QImage:
    from grainless.files.opening import open_photo

    photo = document.photo or (document.path and open_photo(document.path))
    assert photo
    picture = photo.pages[0].picture
    step = max(1, max(picture.height, picture.width) // 600)
    image = as_image(for_display(photo.pages[0], picture.pixels[::step, ::step]))
    return image.scaled(
        _THUMBNAIL * 2, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )


def _framed(image: QImage | None) -> QIcon:
    """All the same size, so that the names line up."""
    frame = QPixmap(_THUMBNAIL * 2)
    frame.fill(QColor(128, 128, 128, 50 if image is None else 0))
    if image is not None:
        with QPainter(frame) as painter:
            painter.drawImage(
                (frame.width() - image.width()) // 2, (frame.height() - image.height()) // 2, image
            )
    icon = QIcon(frame)
    icon.addPixmap(frame, QIcon.Mode.Selected)
    return icon
