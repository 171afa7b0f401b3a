"""The main window: it lays out the parts and joins them up."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QDialog, QMainWindow, QScrollArea, QStackedWidget

import grainless_resources
from grainless_app.state.preferences import Preferences
from grainless_app.window.dialogs.export import ExportDialog
from grainless_app.window.dialogs.models import ModelsDialog
from grainless_app.window.files import Files, paths_in
from grainless_app.window.menus import build_menus
from grainless_app.window.panels.controls import Controls
from grainless_app.window.panels.filmstrip import Filmstrip
from grainless_app.window.panels.status import Status
from grainless_app.window.panels.welcome import Welcome
from grainless_app.window.session import Session
from grainless_app.window.theme import apply_theme
from grainless_app.window.viewer.canvas import VIEWS
from grainless_app.window.viewer.stage import Stage
from grainless_app.window.widgets import button, column, confirm, having, row, scrolling, tell
from grainless_app.window.worker import Worker

if TYPE_CHECKING:
    from grainless_app.window.dialogs.training import TrainingDialog
    from grainless_app.window.panels.inspector import Inspector

_PANEL_WIDTH = 310
_INSPECTOR_WIDTH = 270


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        having(self, acceptDrops=True)
        self.preferences = preferences = Preferences.read()
        self.set_theme(preferences.theme)
        self.setWindowIcon(QIcon(str(grainless_resources.ICON)))
        self.session = session = Session(preferences.restored_settings(), self)
        self._writer, self._trainer, self._errands = Worker(self), Worker(self), Worker(self)
        self.files = Files(self, session, preferences, self._writer)
        self.welcome, self.stage, self.controls = Welcome(self.files), Stage(session), Controls(session)
        self.filmstrip = Filmstrip(session, self._errands)
        self.status = Status(self.cancel)
        self.save = button("Save As…", self.files.choose_target, primary=True)
        self.export_all = button("Export All…", self.show_export)
        self._lay_out()
        self._need_photo = build_menus(self)

        for source in (session, self.files):
            source.progressed.connect(self.status.show_progress)
            source.settled.connect(self.status.settle)
        session.failed.connect(self._tell)
        session.noticed.connect(self._tell)
        for signal in (session.documents_changed, session.shown, session.settings_changed):
            signal.connect(self._follow_session)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.stage.set_view(preferences.view if preferences.view in VIEWS else "wipe")
        self._follow_session()
        self.resize(1280, 700)
        self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode()))

    def _lay_out(self) -> None:
        fine_tune = button("Fine-tune on Your Images…", self.show_training)
        actions = row(self.export_all, self.save)
        actions.setContentsMargins(14, 4, 14, 8)
        side = column(scrolling(column(self.controls, None, fine_tune, spacing=18)), actions)
        side.setFixedWidth(max(_PANEL_WIDTH, self.controls.task.sizeHint().width() + 48))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._workspace = row(column(self.stage, self.filmstrip, spacing=0), side, spacing=0)
        self._pages.addWidget(self._workspace)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)

    @cached_property
    def inspector(self) -> "Inspector":
        from grainless_app.window.panels.inspector import Inspector

        inspector = Inspector(self.session, self._errands)
        self.stage.canvas.pointed.connect(inspector.point_at)
        return inspector

    @cached_property
    def _inspector_panel(self) -> QScrollArea:
        panel = scrolling(self.inspector)
        panel.setFixedWidth(_INSPECTOR_WIDTH)
        self._workspace.layout().insertWidget(0, panel)  # type: ignore[union-attr]
        return panel

    @cached_property
    def export_dialog(self) -> ExportDialog:
        return ExportDialog(self, self.session, self.preferences, self._writer)

    @cached_property
    def models_dialog(self) -> ModelsDialog:
        dialog = ModelsDialog(self, self._errands)
        dialog.changed.connect(self.controls.reload_models)
        return dialog

    @cached_property
    def training_dialog(self) -> "TrainingDialog":
        from grainless_app.window.dialogs.training import TrainingDialog

        dialog = TrainingDialog(self, self.preferences, self._trainer)
        dialog.saved.connect(self.controls.reload_models)
        dialog.chosen.connect(self.controls.use_model)
        return dialog

    @property
    def is_busy(self) -> bool:
        return any(
            part.is_busy for part in (self.session, self._writer, self._errands, self.stage.canvas.tiles)
        )

    def show_inspector(self, shown: bool) -> None:
        self.preferences.inspector = shown
        self._inspector_panel.setVisible(shown)

    def show_export(self) -> None:
        if not self.export_dialog.is_running:
            self.export_dialog.no_location.setChecked(not self.preferences.keep_location)
        self.export_dialog.show()

    def show_models(self) -> None:
        self.models_dialog.show()

    def show_training(self) -> None:
        self.training_dialog.show()

    def set_theme(self, theme: str) -> None:
        self.preferences.theme = theme
        apply_theme(theme)

    def cancel(self) -> None:
        self.files.cancel()
        self.session.cancel()

    @Slot()
    def _follow_system(self) -> None:
        apply_theme(self.preferences.theme)

    @Slot(str)
    def _tell(self, message: str) -> None:
        tell(self, message)

    def _follow_session(self) -> None:
        session, document = self.session, self.session.current
        # Qt reads [*] in a title as a placeholder, unless it is doubled.
        self.setWindowTitle(
            f"{document.name.replace('[*]', '[*][*]')} – Grainless" if document else "Grainless"
        )
        if self._pages.currentIndex() != bool(document):
            self._pages.setCurrentIndex(bool(document))
            (self.stage.canvas if document else self.welcome.open).setFocus()
        if document and self.preferences.inspector:
            self._inspector_panel.show()
        self.export_all.setVisible(len(session.documents) > 1)
        self.save.setEnabled(document is not None)
        for action in self._need_photo:
            action.setEnabled(document is not None)
        self.status.describe(
            session.original.page if session.original else None, session.settings.enlargement
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(paths_in(event.mimeData())) or event.mimeData().hasImage())

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.take(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)  # never a move, which deletes the source
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        questions = (
            (self._writer, "Photos are still being saved. Quit anyway?"),
            (self._trainer, "A model is still training, and can be resumed later. Quit now?"),
        )
        if not all(confirm(self, question) for worker, question in questions if worker.is_busy):
            event.ignore()
            return
        self.preferences.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.preferences.view = self.stage.canvas.view
        self.preferences.remember_settings(self.session.settings)
        self.preferences.write()
        self.hide()
        for dialog in self.findChildren(QDialog):
            dialog.close()
        self.session.close()
        self.stage.canvas.tiles.close()
        for worker in (self._writer, self._trainer, self._errands):
            worker.stop()
