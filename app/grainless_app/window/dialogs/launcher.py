"""Makes each dialog when it is first asked for, so that the window starts sooner."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from grainless_app.window.exporter import Exporter
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.worker import Worker

if TYPE_CHECKING:
    from grainless_app.window.dialogs.export import ExportDialog
    from grainless_app.window.dialogs.models import ModelsDialog
    from grainless_app.window.dialogs.training import TrainingDialog


class Launcher:
    def __init__(
        self, window: QWidget, session: Session, previewer: Previewer, exporter: Exporter, errands: Worker
    ) -> None:
        self._window, self._session, self._exporter, self._errands = window, session, exporter, errands
        self._previewer = previewer
        self.trainer = Worker(window)

    @cached_property
    def export(self) -> "ExportDialog":
        from grainless_app.window.dialogs.export import ExportDialog

        return ExportDialog(self._window, self._session, self._previewer, self._exporter)

    @cached_property
    def models(self) -> "ModelsDialog":
        from grainless_app.window.dialogs.models import ModelsDialog

        dialog = ModelsDialog(self._window, self._errands)
        dialog.changed.connect(self._session.reload_models)
        return dialog

    @cached_property
    def training(self) -> "TrainingDialog":
        from grainless_app.window.dialogs.training import TrainingDialog

        dialog = TrainingDialog(self._window, self._session.preferences, self.trainer)
        dialog.saved.connect(self._session.reload_models)
        dialog.chosen.connect(self._session.use_model)
        return dialog

    def show_export(self) -> None:
        self.export.begin()

    def show_models(self) -> None:
        self.models.show()

    def show_training(self) -> None:
        self.training.show()
