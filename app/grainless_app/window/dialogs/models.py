"""The user's models: list, import, download, export, rename and remove."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QInputDialog,
    QMenu,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from grainless.core.steps import Step
from grainless.models import catalog
from grainless.models.downloads import DOWNLOADS, download_model
from grainless.models.entry import Entry
from grainless_app.state.outlook import STEP_NAMES
from grainless_app.window.widgets import button, confirm, having, label, row
from grainless_app.window.worker import Worker


class ModelsDialog(QDialog):
    changed = Signal()

    def __init__(self, parent: QWidget, worker: Worker) -> None:
        super().__init__(parent)
        having(self, windowTitle="Models – Grainless")
        self.resize(860, 400)
        self._worker = worker
        self._entries: list[Entry] = []
        self.list = having(QTreeWidget(), accessibleName="Models", rootIsDecorated=False)
        self.list.setHeaderLabels(["Name", "Tasks", "What it is for"])
        self.status = label(kind="hint", wraps=True)
        self.add = button("Import…", self._import)
        self.download = having(QPushButton("Download"), autoDefault=False)
        self.download.setMenu(QMenu(self))
        for name in DOWNLOADS:
            self.download.menu().addAction(
                name, partial(self._run, partial(download_model, name), f"Downloaded {name}.")
            )
        self.export = button("Export…", self._export)
        self.rename, self.remove = button("Rename…", self._rename), button("Remove", self._remove)
        layout = QVBoxLayout(self)
        layout.addWidget(self.list)
        layout.addWidget(self.status)
        layout.addWidget(
            row(
                self.add,
                self.download,
                None,
                self.export,
                self.rename,
                self.remove,
                button("Close", self.close),
            )
        )
        self.list.currentItemChanged.connect(self._enable)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _reload(self) -> None:
        self.list.clear()
        self._entries = catalog.list_models()
        for entry in self._entries:
            tasks = ", ".join(STEP_NAMES[Step.named(task)] for task in entry.tasks)
            QTreeWidgetItem(self.list, [entry.name, tasks, entry.purpose])
        for index in (0, 1):
            self.list.resizeColumnToContents(index)
            self.list.setColumnWidth(index, self.list.columnWidth(index) + 24)
        self._enable()

    def _chosen(self) -> Entry:
        return self._entries[self.list.currentIndex().row()]

    def _enable(self) -> None:
        entry = self._chosen() if self.list.currentIndex().isValid() else None
        self.export.setEnabled(bool(entry and entry.name != catalog.SPECIALISTS))
        for action in (self.rename, self.remove):
            action.setEnabled(bool(entry and not entry.bundled))

    def _run(self, work: Callable[[], object], success: str) -> None:
        def done(_: object) -> None:
            self.status.setText(success)
            self._reload()
            self.changed.emit()

        self.status.setText("Working…")
        self._worker.submit(work, done, on_error=self.status.setText)

    def _import(self) -> None:
        kinds = "Weights (*.safetensors *.pth *.pt *.mat);;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Import a model", filter=kinds)[0]:
            self._run(partial(_import, Path(name)), f"Imported {Path(name).stem}.")

    def _export(self) -> None:
        model = self._chosen().name
        if name := QFileDialog.getSaveFileName(self, "Export the model", model + catalog.SUFFIX)[0]:
            self._run(partial(catalog.export_model, model, Path(name)), f"Exported to {name}.")

    def _rename(self) -> None:
        model = self._chosen().name
        name, accepted = QInputDialog.getText(self, "Rename – Grainless", "New name:", text=model)
        if accepted and name != model:
            self._run(partial(catalog.rename_model, model, name), f"Renamed to {name}.")

    def _remove(self) -> None:
        model = self._chosen().name
        if confirm(self, f"Delete the model {model}? This cannot be undone."):
            self._run(partial(catalog.remove_model, model), f"Removed {model}.")


def _import(path: Path) -> None:
    from grainless.models.loading import import_model

    import_model(path)
