"""The shoot as the widgets see it: they change it through here, where it is undone, stored and announced."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoStack

from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.files.paths import status_of
from grainless_app.state import store
from grainless_app.state.documents import Adjustments, Document
from grainless_app.state.exports import Report
from grainless_app.state.finding import documents_among
from grainless_app.state.preferences import Preferences
from grainless_app.state.shoot import Changes, Shoot
from grainless_app.window import undo
from grainless_app.window.worker import Worker


class Session(QObject):
    listed = Signal()
    """Photos have been opened or closed."""
    shown = Signal()
    """The current photo or the selection is another."""
    adjusted = Signal()
    """Settings, masks or the models on offer have changed."""
    marked = Signal()
    """A photo has been exported, or has failed."""
    noticed = Signal(str)
    """Something to say that needs no answer. Any thread may emit it."""
    failed = Signal(str)

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences, self.shoot = preferences, Shoot(preferences.defaults)
        self.history = QUndoStack(self)
        self._unstored: dict[Document, None] = {}
        self._is_resuming = False
        self._resumed: list[Document] = []
        """Those from last time, until the user turns to one of them."""
        self._finder, self._storer = Worker(self), Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=500)
        self._pause.timeout.connect(self.store)

    @property
    def is_busy(self) -> bool:
        return self._finder.is_busy

    def open(self, paths: Sequence[Path]) -> None:
        """Add files and folders, and show the first of them."""
        work = partial(documents_among, paths, self.noticed.emit)
        self._finder.submit(work, self.add, on_error=self.failed.emit)

    def resume(self) -> None:
        """Open again what was open when the window last closed, as far as it is still there."""
        names, current = self.preferences.open_photos, Path(self.preferences.current_photo)

        def find() -> list[Document]:
            present = [path for path in map(Path, names) if status_of(path)]
            return documents_among(present, self.noticed.emit) if present else []

        def found(documents: list[Document]) -> None:
            self._is_resuming = False
            if documents:
                self.add(documents, next((each for each in documents if each.path == current), None))
                self._resumed = self.shoot.documents.copy()

        self._is_resuming = True
        self._finder.submit(find, found, on_error=lambda _: found([]))

    def add(self, documents: Sequence[Document], shown: Document | None = None) -> None:
        shoot = self.shoot
        if any(document.own_path for document in documents):  # or the sample would be exported with them
            shoot.close(document for document in shoot.documents if document.is_sample)
            # Nor is yesterday's shoot wanted in today's, unless the user has gone on with it.
            paths, resumed, self._resumed = {document.path for document in documents}, self._resumed, []
            self.close_photos([document for document in resumed if document.path not in paths])
        added = shoot.add(documents)
        shoot.show(added[documents.index(shown) if shown else 0])
        self._announce_list()

    def close_photos(self, documents: Sequence[Document]) -> None:
        if documents:
            self.history.push(undo.Close(self.shoot, documents, self._announce_list))

    def show(self, document: Document | None, selection: Sequence[Document] | None = None) -> None:
        self.shoot.show(document, selection)
        self._resumed = []
        self.shown.emit()
        self._pause.start()

    def step(self, by: int) -> None:
        if neighbour := self.shoot.neighbour(by):
            self.show(neighbour)

    def select_all(self) -> None:
        self.show(self.shoot.current, self.shoot.documents)

    def adjust(self, text: str, changes: Changes, gesture: object | None = None) -> None:
        """`text` follows "Undo" in the menu. Changes with the same `gesture` are undone together."""
        if any(document.adjustments != adjustments for document, adjustments in changes.items()):
            self.history.push(undo.Adjust(text, changes, gesture, self._apply))

    def change(self, text: str, settings: Settings, gesture: object | None = None) -> None:
        """Give the photo on screen these settings."""
        if self.shoot.current:
            self.adjust(text, self.shoot.with_settings([self.shoot.current], settings), gesture)

    def apply_to_chosen(self, text: str, settings: Settings | None) -> None:
        if settings:
            self.adjust(text, self.shoot.with_settings(self.shoot.chosen, settings))

    def apply_to_selection(self) -> None:
        self.apply_to_chosen("Apply to Selected", self.shoot.settings)

    def copy_settings(self) -> None:
        self.shoot.copied = self.shoot.settings

    def paste_settings(self) -> None:
        self.apply_to_chosen("Paste Settings", self.shoot.copied)

    def reset(self) -> None:
        self.adjust("Reset", dict.fromkeys(self.shoot.chosen, Adjustments()))

    def set_defaults(self, settings: Settings) -> None:
        """For every photo that has no settings of its own. A manual noise level belongs to one photo."""
        settings = replace(settings, noise=None)
        if settings != self.shoot.defaults:
            self.history.push(undo.SetDefaults(self.shoot.defaults, settings, self._apply_defaults))

    def reload_models(self) -> None:
        self.shoot.reload_models()
        self.adjusted.emit()

    def use_model(self, name: str, document: Document | None = None) -> None:
        """Give a new model to `document`, or else to the photo on screen."""
        self.reload_models()
        shoot, step = self.shoot, Step.named(self.shoot.models[name].main_task)
        if document := document or shoot.current:
            settings = shoot.settings_of(document).with_step(step, on=True, model=name)
            self.adjust("Choose Model", shoot.with_settings([document], settings))

    def mark_export(self, report: Report) -> None:
        document = report.item.document
        document.export_failure = report.failure
        if not report.failure:
            document.exported = report.item.adjustments.digest
            self._unstored[document] = None
        self._pause.start()
        self.marked.emit()

    def store(self) -> None:
        """Write what has changed, and the preferences. It is done soon after each change."""
        self._pause.stop()
        shoot, preferences = self.shoot, self.preferences
        if not self._is_resuming:
            preferences.open_photos = [str(each.path) for each in shoot.documents if each.own_path]
            preferences.current_photo = str(shoot.current.path or "") if shoot.current else ""
        if changed := list(self._unstored):
            self._unstored = {}
            self._storer.submit(partial(store.remember, changed), on_error=self.noticed.emit)
        self._storer.submit(copy(preferences).write)

    def close(self) -> None:
        self._finder.stop()
        self.store()
        self._storer.finish()

    def _announce_list(self) -> None:
        self.listed.emit()
        self.shown.emit()
        self._pause.start()

    def _apply(self, changes: Changes) -> None:
        earlier = self.shoot.current
        self.shoot.adjust(changes)
        self._resumed = []
        self._unstored |= dict.fromkeys(changes)
        self._pause.start()
        if self.shoot.current is not earlier:
            self.shown.emit()
        self.adjusted.emit()

    def _apply_defaults(self, settings: Settings) -> None:
        self.shoot.defaults, self.preferences.settings = settings, settings.as_record()
        self._pause.start()
        self.adjusted.emit()
