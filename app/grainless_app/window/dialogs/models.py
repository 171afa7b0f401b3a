"""The user's models: list, import, download, export, rename and remove."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QInputDialog,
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
from grainless_app.window.widgets import button, confirm, having, label, plain_tip, row
from grainless_app.window.worker import Worker

_ANY_STEP = "Any of these"


class ModelsDialog(QDialog):
    changed = Signal()

    def __init__(self, parent: QWidget, worker: Worker) -> None:
        super().__init__(parent)
        having(self, windowTitle="Models – Grainless")
        self.resize(980, 600)
        self._worker = worker
        self._entries: dict[str, Entry] = {}
        self.list = having(
            QTreeWidget(), accessibleName="Models", rootIsDecorated=False, itemsExpandable=False
        )
        self.list.setHeaderLabels(["Name", "Steps", "What it is for"])
        self.status = label(kind="hint", wraps=True)
        self.add, self.download = button("Import…", self._import), button("Download", self._download)
        self.export = button("Export…", self._export)
        self.rename, self.remove = button("Rename…", self._rename), button("Remove", self._remove)
        layout = QVBoxLayout(self)
        layout.addWidget(self.list)
        layout.addWidget(self.status)
        close = button("Close", self.close)
        layout.addWidget(row(self.add, self.download, None, self.export, self.rename, self.remove, close))
        self.list.currentItemChanged.connect(self._enable)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _reload(self, chosen: str = "") -> None:
        self.list.clear()
        self._entries = {entry.name: entry for entry in catalog.list_models()}
        for group, entries in groupby(self._entries.values(), lambda entry: entry.group):
            self._add_group(group.value, [(entry.name, entry.tasks, entry.purpose) for entry in entries])
        offers = [
            (name, offer.tasks, f"{offer.terms}. {offer.purpose}")
            for name, offer in DOWNLOADS.items()
            if name not in self._entries
        ]
        if offers:
            self._add_group("To download from GitHub", offers)
        self.list.expandAll()
        for index in (0, 1):
            self.list.resizeColumnToContents(index)
            self.list.setColumnWidth(index, self.list.columnWidth(index) + 24)
        if chosen:
            self.choose(chosen)
        self._enable()

    def _add_group(self, title: str, models: list[tuple[str, tuple[str, ...], str]]) -> None:
        heading = QTreeWidgetItem(self.list, [title])
        heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
        font = heading.font(0)
        font.setBold(True)
        heading.setFont(0, font)
        for name, tasks, purpose in models:
            item = QTreeWidgetItem(heading, [name, ", ".join(map(_step_name, tasks)), purpose])
            item.setToolTip(2, plain_tip(purpose))

    def choose(self, name: str) -> None:
        exactly = Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive
        for item in self.list.findItems(name, exactly):
            if item.parent():
                self.list.setCurrentItem(item)

    def _chosen(self) -> str:
        item = self.list.currentItem()
        return item.text(0) if item and item.parent() else ""

    def _enable(self) -> None:
        entry = self._entries.get(self._chosen())
        self.download.setEnabled(not entry and self._chosen() in DOWNLOADS)
        self.export.setEnabled(bool(entry and entry.name != catalog.SPECIALISTS))
        for action in (self.rename, self.remove):
            action.setEnabled(bool(entry and not entry.bundled))

    def _run(self, work: Callable[[], object], success: str, name: str = "", doing: str = "Working…") -> None:
        """Then the model called `name` is chosen."""

        def done(_: object) -> None:
            self.status.setText(success)
            self._reload(name)
            self.changed.emit()

        self.status.setText(doing)
        self._worker.submit(work, done, on_error=self.status.setText)

    def _import(self) -> None:
        kinds = f"Weights ({' '.join('*' + suffix for suffix in catalog.WEIGHTS_SUFFIXES)});;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Import a model", filter=kinds)[0]:
            path = Path(name)
            self.status.setText(f"Reading {path.name}…")
            self._worker.submit(
                partial(_tasks_of, path), partial(self._import_for, path), on_error=self.status.setText
            )

    def _import_for(self, path: Path, tasks: tuple[str, ...]) -> None:
        if len(tasks) > 1:
            choices = {_step_name(task): (task,) for task in tasks} | {_ANY_STEP: tasks}
            question = "Which step is this model for?"
            answer, accepted = QInputDialog.getItem(
                self, "Import – Grainless", question, list(choices), 0, False
            )
            if not accepted:
                self.status.clear()
                return
            tasks = choices[answer]
        self._run(partial(_import, path, tasks), f"Imported {path.stem}.", path.stem)

    def _download(self) -> None:
        name = self._chosen()
        self.download.setEnabled(False)
        doing = f"Downloading {name} ({DOWNLOADS[name].terms})…"
        self._run(partial(download_model, name), f"Downloaded {name}.", name, doing)

    def _export(self) -> None:
        model = self._chosen()
        if name := QFileDialog.getSaveFileName(self, "Export the model", model + catalog.SUFFIX)[0]:
            self._run(partial(catalog.export_model, model, Path(name)), f"Exported to {name}.", model)

    def _rename(self) -> None:
        model = self._chosen()
        name, accepted = QInputDialog.getText(self, "Rename – Grainless", "New name:", text=model)
        if accepted and name != model:
            self._run(partial(catalog.rename_model, model, name), f"Renamed to {name}.", name)

    def _remove(self) -> None:
        model = self._chosen()
        if confirm(self, f"Delete the model {model}? This cannot be undone."):
            self._run(partial(catalog.remove_model, model), f"Removed {model}.")


def _step_name(task: str) -> str:
    return next((STEP_NAMES[step] for step in Step if step == task), task)


def _tasks_of(path: Path) -> tuple[str, ...]:
    from grainless.models.loading import load_model

    return load_model(path).tasks


def _import(path: Path, tasks: tuple[str, ...]) -> None:
    from grainless.models.loading import import_model

    import_model(path, tasks=tasks)
