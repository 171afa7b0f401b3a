"""Export All: every open photo, under its own settings, into one folder."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QListWidget, QVBoxLayout, QWidget

import grainless_resources
from grainless.core.export import ExportOptions
from grainless.files.formats import FORMATS
from grainless.files.targets import plan_targets
from grainless_app.state.preferences import Preferences
from grainless_app.window.session import Session
from grainless_app.window.widgets import FolderField, Progress, button, combo, having, label, row
from grainless_app.window.worker import Ticket, Worker


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, preferences: Preferences, writer: Worker) -> None:
        super().__init__(parent)
        having(self, windowTitle="Export All – Grainless", minimumWidth=560)
        self._session, self._preferences, self._writer = session, preferences, writer
        self._ticket: Ticket | None = None
        self._saved = self._total = 0
        self.folder = FolderField("Folder to export to")
        first = next(
            (document.path for document in session.documents if document.path), grainless_resources.SAMPLE
        )
        beside = Path.home() if first == grainless_resources.SAMPLE else first.parent
        self.folder.edit.setText(preferences.export_folder or str(beside / "restored"))
        self.format = combo(
            "Format", {None: "As each original", **{name: f.label for name, f in FORMATS.items()}}
        )
        self.no_location = having(QCheckBox("Leave out the location"), checked=not preferences.keep_location)
        self.overwrite = QCheckBox("Replace earlier results (never an original)")
        self.status, self._progress = label(wraps=True), Progress("Export progress")
        self.problems = having(
            QListWidget(), accessibleName="Failures and losses", wordWrap=True, visible=False
        )
        self.start, self.stop = button("Export", self._export, primary=True), button("Close", self._stop)

        self._form = QWidget()
        form = QFormLayout(self._form)
        form.setContentsMargins(0, 0, 0, 0)
        for name, field in (
            ("Folder", self.folder),
            ("Format", self.format),
            ("", self.no_location),
            ("", self.overwrite),
        ):
            form.addRow(name, field)
        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        for part in (
            self._form,
            self._progress,
            self.status,
            self.problems,
            row(None, self.stop, self.start),
        ):
            layout.addWidget(part)
        self.start.setDefault(True)
        self.stop.setAutoDefault(True)
        self._show_running(False)

    @property
    def is_running(self) -> bool:
        return bool(self._ticket and self._ticket.active)

    def _export(self) -> None:
        folder, format = self.folder.path, self.format.currentData()
        if folder is None:
            self.status.setText("Choose a folder first.")
            return
        self._preferences.export_folder = str(folder)
        settings = {document.path: document.settings for document in self._session.documents if document.path}
        options = {"overwrite": self.overwrite.isChecked(), "keep_location": not self.no_location.isChecked()}
        notify = self._session.noticed.emit
        self.problems.clear()
        self.problems.hide()
        for document in self._session.documents:
            if document.path is None:
                self._list(f"{document.name} has no file. Use Save for it.")

        def work() -> Generator[Any, None, None]:
            from grainless.pipeline.batch import restore_files

            pairs = plan_targets(list(settings), f"{folder}/", ExportOptions(format), notify)
            return restore_files([(pair, settings[pair.source]) for pair in pairs], notify, **options)

        self._saved, self._total = 0, len(self._session.documents)
        self._ticket = self._writer.submit(
            work, lambda _: self._ended("Finished."), on_step=self._step, on_error=self._ended
        )
        self._show_running(True)
        self._step(0.0)

    def _step(self, event: Any) -> None:
        if isinstance(event, float):
            self._progress.show_done(event)
        else:
            self._saved += event.error is None
            if problem := event.error or event.loss:
                self._list(problem)
        self.status.setText(
            ", ".join(filter(None, [f"{self._saved} of {self._total} saved", self._progress.time_left()]))
        )

    def _list(self, problem: str) -> None:
        self.problems.addItem(problem)
        self.problems.show()

    def _ended(self, message: str) -> None:
        self.status.setText(f"{message} {self._saved} of {self._total} saved.")
        self._show_running(False)

    def _stop(self) -> None:
        if self._ticket and self.is_running:
            self._ticket.cancel()
            self._ended("Cancelled.")
        else:
            self.close()

    def _show_running(self, running: bool) -> None:
        self._form.setEnabled(not running)
        self.start.setEnabled(not running)
        self._progress.setVisible(running)
        self.stop.setText("Cancel" if running else "Close")
