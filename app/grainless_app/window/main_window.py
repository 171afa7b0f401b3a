"""The main window: it lays out the parts and joins them up."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QDialog, QMainWindow, QMessageBox, QScrollArea, QStackedWidget

import grainless_resources
from grainless_app.state.preferences import Preferences
from grainless_app.window.dialogs.launcher import Launcher
from grainless_app.window.exporter import Exporter
from grainless_app.window.menus import Menus
from grainless_app.window.opener import Opener, paths_in
from grainless_app.window.panels.filmstrip import Filmstrip
from grainless_app.window.panels.settings import SettingsPanel
from grainless_app.window.panels.status import Status
from grainless_app.window.panels.welcome import Welcome
from grainless_app.window.previewer import Previewer
from grainless_app.window.saver import Saver
from grainless_app.window.session import Session
from grainless_app.window.theme import apply_theme
from grainless_app.window.viewer.viewer import Viewer
from grainless_app.window.widgets import button, column, confirm, having, row, scrolling, tell
from grainless_app.window.worker import Worker

if TYPE_CHECKING:
    from grainless_app.window.panels.inspector import Inspector

_PANEL_LETTERS = 50
_INSPECTOR_WIDTH = 270


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        having(self, acceptDrops=True)
        self.preferences = preferences = Preferences.read()
        self.setWindowIcon(QIcon(str(grainless_resources.ICON)))
        self.session = session = Session(preferences, self)
        self.previewer = previewer = Previewer(session)
        self._errands = Worker(self)
        self.opener, self.saver = Opener(self, session, self._errands), Saver(self, session, previewer)
        self.exporter = Exporter(session, previewer)
        self.dialogs = Launcher(self, session, previewer, self.exporter, self._errands)
        self.welcome, self.viewer = Welcome(self.opener), Viewer(session, previewer)
        self.panel, self.filmstrip = SettingsPanel(session, previewer), Filmstrip(session)
        self.status = Status(self.cancel, self.dialogs.show_export)
        self.apply = button("Apply to Selected", session.apply_to_selection)
        self.export = button("Export…", self.dialogs.show_export, primary=True)
        self._lay_out()
        self._menus = self._build_menus()
        apply_theme(preferences.theme)  # last, or Qt would style each widget anew at every change of parent

        for source in (previewer, self.saver):
            source.progressed.connect(self.status.show_progress)
            source.settled.connect(self.status.settle)
        self.exporter.changed.connect(lambda: self.status.show_export(self.exporter.headline))
        self.exporter.ended.connect(self._announce_export)
        session.failed.connect(self._warn)
        session.noticed.connect(self._notify)
        for signal in (session.shown, session.adjusted, previewer.shown):
            signal.connect(self._follow_session)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._follow_session()
        self.resize(QSize(1280, 700).boundedTo(self.screen().availableSize()))
        self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode()))

    def _lay_out(self) -> None:
        actions = row(self.apply, self.export)
        actions.setContentsMargins(10, 4, 10, 4)
        side = column(scrolling(self.panel), actions, spacing=0)
        side.setFixedWidth(max(340, _PANEL_LETTERS * self.fontMetrics().averageCharWidth()))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._workspace = row(column(self.viewer, self.filmstrip, spacing=0), side, spacing=0)
        self._pages.addWidget(self._workspace)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)

    def _build_menus(self) -> Menus:
        menus = Menus(self, self.session, self.previewer)
        menus.add_file(self.opener, self.saver, self.dialogs)
        menus.add_edit(self.opener, self.saver, self.cancel)
        menus.add_view(self.viewer, self.show_inspector)
        menus.add_models_and_help(self.dialogs)
        self.filmstrip.addActions(menus.for_filmstrip)
        return menus

    @cached_property
    def inspector(self) -> "Inspector":
        from grainless_app.window.panels.inspector import Inspector

        inspector = Inspector(self.session, self.previewer, self._errands)
        self.viewer.canvas.pointed.connect(inspector.point_at)
        return inspector

    @cached_property
    def _inspector_panel(self) -> QScrollArea:
        panel = scrolling(self.inspector)
        panel.setFixedWidth(_INSPECTOR_WIDTH)
        self._workspace.layout().insertWidget(0, panel)  # type: ignore[union-attr]
        return panel

    @property
    def is_busy(self) -> bool:
        """Whether anything but training and storing is under way."""
        parts = (self.session, self.previewer, self.saver.worker, self.exporter.worker, self._errands)
        return any(part.is_busy for part in (*parts, self.panel, self.filmstrip, self.viewer.canvas.tiles))

    @Slot(Path)
    def open_file(self, path: Path) -> None:
        self.opener.open([path])

    def show_inspector(self, shown: bool) -> None:
        self.preferences.inspector = shown
        self._inspector_panel.setVisible(shown)

    def cancel(self) -> None:
        self.saver.cancel()
        self.previewer.cancel()

    @Slot()
    def _follow_system(self) -> None:
        apply_theme(self.preferences.theme)

    @Slot(str)
    def _warn(self, message: str) -> None:
        tell(self, message)

    @Slot(str)
    def _notify(self, message: str) -> None:
        if self.session.shoot.current or self.session.is_busy:
            self.viewer.banner.say(message)
        else:
            tell(self, message, QMessageBox.Icon.Information)

    def _announce_export(self) -> None:
        """If its dialog was put away, that comes back only for something that went wrong."""
        if self.exporter.problems or not self.viewer.isVisible():
            self.dialogs.export.show()
        elif not self.dialogs.export.isVisible():
            self.viewer.banner.say(self.exporter.summary, "Show in Folder", self.exporter.show_in_folder)

    def _follow_session(self) -> None:
        shoot, original = self.session.shoot, self.previewer.original
        document = shoot.current
        # Qt reads [*] in a title as a placeholder, unless it is doubled.
        self.setWindowTitle(
            f"{document.name.replace('[*]', '[*][*]')} – Grainless" if document else "Grainless"
        )
        if self._pages.currentIndex() != bool(document):
            self._pages.setCurrentIndex(bool(document))
            (self.viewer.canvas if document else self.welcome.open).setFocus()
        if document and self.preferences.inspector:
            self._inspector_panel.show()
        self.apply.setVisible(len(shoot.selection) > 1)
        self.apply.setText(f"Apply to {len(shoot.selection)} Selected")
        self._menus.enable()
        self.status.count(shoot)
        self.status.describe(original, shoot.settings.enlargement)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(paths_in(event.mimeData())) or event.mimeData().hasImage())

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.take(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)  # never a move, which deletes the source
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        is_saving = self.saver.worker.is_busy or self.exporter.is_running
        questions = (
            (is_saving, "Photos are still being saved. Quit anyway?"),
            (self.dialogs.trainer.is_busy, "A model is still training, and can be resumed later. Quit now?"),
        )
        if not all(confirm(self, question) for applies, question in questions if applies):
            event.ignore()
            return
        self.preferences.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.hide()
        for dialog in self.findChildren(QDialog):
            dialog.close()
        self.session.close()
        self.previewer.close()
        for worker in self.findChildren(Worker):
            worker.stop()
