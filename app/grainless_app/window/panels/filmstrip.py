"""The open photos, as a row of thumbnails with their marks."""

from collections import OrderedDict
from functools import partial
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    QTimer,
)
from PySide6.QtGui import QIcon, QImage, QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from grainless_app.state.documents import Document
from grainless_app.state.shoot import Shoot
from grainless_app.state.thumbnails import thumbnail
from grainless_app.window.images import as_image
from grainless_app.window.session import Session
from grainless_app.window.widgets import plain_tip
from grainless_app.window.worker import Worker
from grainless_resources import ICONS

Index = QModelIndex | QPersistentModelIndex

_CELL = QSize(108, 92)
_THUMBNAIL = QSize(96, 64)
_MARK = 16
_KEPT_THUMBNAILS = 600
_Select = QItemSelectionModel.SelectionFlag


class _Photos(QAbstractListModel):
    def __init__(self, parent: QListView, shoot: Shoot) -> None:
        super().__init__(parent)
        self.marks_of = shoot.marks_of
        self.documents: list[Document] = []

    def list(self, documents: list[Document]) -> None:
        self.beginResetModel()
        self.documents = documents.copy()
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.documents)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        document = self.documents[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return document.name
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return ", ".join([document.name, *self.marks_of(document)])
        if role == Qt.ItemDataRole.ToolTipRole:
            marks, failure = ", ".join(self.marks_of(document)), document.failure or document.export_failure
            lines = str(document.own_path or document.name), marks.capitalize(), failure
            return plain_tip("\n".join(filter(None, lines)))
        return None


class _Cell(QStyledItemDelegate):
    def __init__(self, view: QListView, photos: _Photos, thumbnails: dict[Document, QImage]) -> None:
        super().__init__(view)
        self._view, self._photos, self._thumbnails = view, photos, thumbnails
        self._icons = {mark: QIcon(str(ICONS / f"{mark}.svg")) for mark in ("adjusted", "exported", "failed")}

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CELL

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        document, palette = self._photos.documents[index.row()], self._view.palette()
        is_current = index.row() == self._view.currentIndex().row()
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        cell = option.rect.adjusted(2, 4, -2, -1)
        frame = QRect(cell.topLeft() + QPoint(4, 4), _THUMBNAIL)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if is_current or is_selected:
            tint = palette.highlight().color()
            tint.setAlphaF(0.3 if is_selected else 0)
            edge = palette.text() if self._view.hasFocus() else palette.highlight()
            painter.setPen(QPen(edge, 1.5) if is_current else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(tint)
            painter.drawRoundedRect(cell, 6, 6)
        image = self._thumbnails.get(document)
        if image is None or image.isNull():
            painter.fillRect(frame, palette.alternateBase())
        else:
            place = QRect(QPoint(), image.size().scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(frame.center())
            painter.drawImage(place, image)
        for number, mark in enumerate(reversed(self._photos.marks_of(document)), 1):
            left = frame.right() - number * (_MARK + 2)
            self._icons[mark].paint(painter, left, frame.bottom() - _MARK - 2, _MARK, _MARK)
        font = painter.font()
        font.setPointSizeF(0.9 * font.pointSizeF())
        painter.setFont(font)
        painter.setPen((palette.text() if is_selected else palette.placeholderText()).color())
        caption = QRect(frame.left(), frame.bottom(), frame.width(), cell.bottom() - frame.bottom())
        name = painter.fontMetrics().elidedText(document.name, Qt.TextElideMode.ElideMiddle, caption.width())
        painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, name)
        painter.restore()


class Filmstrip(QListView):
    """Thumbnails are made for the photos in view alone, so a large folder opens at once."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._shoot = session, session.shoot
        self.worker = Worker(self)
        self.thumbnails: OrderedDict[Document, QImage] = OrderedDict()
        self._photos = _Photos(self, session.shoot)
        self._is_following = False
        self.setModel(self._photos)
        self.setItemDelegate(_Cell(self, self._photos, self.thumbnails))
        self.setAccessibleName("Open photos")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setUniformItemSizes(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFixedHeight(_CELL.height() + 12)
        # One click changes the current photo and the selection, and the shoot is told of both together.
        self._chosen = QTimer(self, singleShot=True, interval=0)
        self._chosen.timeout.connect(self._choose)
        self.selectionModel().currentChanged.connect(self._note_choice)
        self.selectionModel().selectionChanged.connect(self._note_choice)
        self.horizontalScrollBar().valueChanged.connect(self._next_thumbnail)
        session.listed.connect(self._list)
        session.shown.connect(self._follow_shoot)
        session.adjusted.connect(self.viewport().update)
        session.marked.connect(self.viewport().update)
        self.hide()

    @property
    def is_busy(self) -> bool:
        return self.worker.is_busy or self._chosen.isActive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._session.close_photos(self._shoot.chosen)
        else:
            super().keyPressEvent(event)
            self._choose_now()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._choose_now()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._choose_now()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turned, bar = event.angleDelta(), self.horizontalScrollBar()
        bar.setValue(bar.value() - turned.x() - turned.y())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._next_thumbnail()

    def _note_choice(self) -> None:
        if not self._is_following:
            self._chosen.start()

    def _choose_now(self) -> None:
        """A shortcut that is already queued must act on the new choice."""
        if self._chosen.isActive():
            self._chosen.stop()
            self._choose()

    def _choose(self) -> None:
        documents, row = self._photos.documents, self.currentIndex().row()
        spans = self.selectionModel().selection().toList()
        rows = sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
        if rows and row not in rows:  # it was just taken out of the selection
            row = min(rows, key=lambda selected: abs(selected - row))
        if row >= 0:
            self._session.show(documents[row], [documents[row] for row in rows or [row]])

    def _list(self) -> None:
        self._photos.list(self._shoot.documents)
        for closed in self.thumbnails.keys() - set(self._shoot.documents):
            del self.thumbnails[closed]
        self.setVisible(len(self._shoot.documents) > 1)
        self.doItemsLayout()

    def _follow_shoot(self) -> None:
        if self._shoot.current is None:
            return
        rows = {document: row for row, document in enumerate(self._photos.documents)}
        selected = {rows[document] for document in self._shoot.selection}
        firsts = sorted(row for row in selected if row - 1 not in selected)
        lasts = sorted(row for row in selected if row + 1 not in selected)
        selection = QItemSelection()
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(self._photos.index(first), self._photos.index(last))
        for shown in (
            self._shoot.neighbour(-1),
            self._shoot.neighbour(1),
        ):  # so that the next one can be seen
            if shown and not self.underMouse():
                self.scrollTo(self._photos.index(rows[shown]))
        self._is_following = True
        self.selectionModel().select(selection, _Select.ClearAndSelect)
        self.selectionModel().setCurrentIndex(self._photos.index(rows[self._shoot.current]), _Select.NoUpdate)
        self._is_following = False
        self._next_thumbnail()

    def _next_thumbnail(self) -> None:
        if self.worker.is_busy or self.isHidden():
            return
        first, count = self.horizontalOffset() // _CELL.width(), self.width() // _CELL.width() + 3
        in_view = self._photos.documents[first : first + count]
        if document := next((document for document in in_view if document not in self.thumbnails), None):
            side = round(_THUMBNAIL.width() * max(2, self.devicePixelRatioF()))
            self.worker.submit(
                lambda: as_image(thumbnail(document, side)),
                partial(self._keep, document),
                on_error=partial(self._fail, document),
            )

    def _keep(self, document: Document, image: QImage) -> None:
        self.thumbnails[document] = image
        if len(self.thumbnails) > _KEPT_THUMBNAILS:
            self.thumbnails.popitem(last=False)
        self.viewport().update()
        self._next_thumbnail()

    def _fail(self, document: Document, message: str) -> None:
        document.failure = message
        self._keep(document, QImage())
