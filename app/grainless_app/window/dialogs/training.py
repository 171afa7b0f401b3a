"""Fine-tuning from the window. Closing the dialog only hides it, and the run goes on."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QListWidget, QVBoxLayout, QWidget

from grainless.core.errors import GrainlessError
from grainless.core.jobs import Job
from grainless.models.catalog import place_for
from grainless.training.request import Request
from grainless_app.state.preferences import Preferences
from grainless_app.state.waiting import time_left
from grainless_app.window.dialogs.copy_command import CopyCommand
from grainless_app.window.dialogs.training_charts import Report, TrainingCharts, reports
from grainless_app.window.dialogs.training_form import TrainingForm
from grainless_app.window.widgets import Progress, button, confirm, having, label, row
from grainless_app.window.worker import Worker

if TYPE_CHECKING:
    from grainless.training.fine_tuning import FineTuning


class TrainingDialog(QDialog):
    saved = Signal()
    chosen = Signal(str)
    """The user wants this model on the open photo."""
    _noticed = Signal(str)

    def __init__(self, parent: QWidget, preferences: Preferences, worker: Worker) -> None:
        super().__init__(parent)
        having(self, windowTitle="Fine-tune – Grainless", minimumWidth=720)
        self._preferences, self._worker = preferences, worker
        self._request = Request.from_record(preferences.training)
        self._tuning: FineTuning | None = None
        self._remark = self.state = ""
        self.form, self.charts = TrainingForm(), TrainingCharts()
        self.status, self._progress = label(wraps=True), Progress("Training progress")
        self.notices = having(
            QListWidget(), accessibleName="Images left out", wordWrap=True, maximumHeight=70, visible=False
        )
        self.buttons = {  # each with the states that it shows in
            CopyCommand(self._command): ("asking", "training", "paused", "ended"),
            button("Discard", self._discard): ("interrupted",),
            button("Cancel", self._cancel): ("reading",),
            button("Pause", self._pause): ("training",),
            button("Stop and Keep the Best", self._save): ("training", "paused"),
            button("Train Another", partial(self._enter, "asking", "")): ("ended",),
            button("Resume", self._resume, primary=True): ("interrupted", "paused"),
            button("Start", self._start, primary=True): ("asking",),
            button("Use This Model", self._use, primary=True): ("ended",),
        }
        first, *rest = self.buttons
        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        for part in (self.form, self.charts, self._progress, self.status, self.notices):
            layout.addWidget(part)
        layout.addStretch(1)
        layout.addWidget(row(first, None, *rest))
        self._noticed.connect(self.notices.addItem)
        self._noticed.connect(self.notices.show)
        self._ask("")

    def showEvent(self, event: QShowEvent) -> None:
        self.form.refresh()

    def _enter(self, state: str, message: str) -> None:
        self.state = state
        self.status.setText(message)
        self.form.refresh()
        self.form.setVisible(state in ("asking", "reading"))
        self.form.setEnabled(state == "asking")
        self.charts.setVisible(
            bool(self._tuning and self._tuning.training)
            and state in ("training", "paused", "saving", "ended")
        )
        self._progress.setVisible(state in ("reading", "training", "paused"))
        for made, states in self.buttons.items():
            made.setVisible(state in states)

    def _ask(self, message: str) -> None:
        """Offer to resume a run that left a checkpoint, or else show the form."""
        if self._request and self._request.checkpoint.exists():
            self._enter(
                "interrupted",
                f"{message} The training of {self._request.output.stem} is not finished.".strip(),
            )
        else:
            self._enter("asking", message)

    def _remember(self, request: Request | None) -> None:
        self._preferences.training = request.as_record() if request else {}
        self._preferences.write()

    def _start(self) -> None:
        try:
            self._request = self.form.request()
        except GrainlessError as error:
            self.status.setText(str(error))
        else:
            self._remember(self._request)
            self._read(self._request)

    def _read(self, request: Request) -> None:
        def work() -> Job["FineTuning"]:
            from grainless.training.fine_tuning import prepare

            return prepare(request, self._noticed.emit)

        def ready(tuning: "FineTuning") -> None:
            self._tuning, self._remark = tuning, ""
            if tuning.training:
                self._progress.show_done(0)
                self.charts.reset(tuning.training.self_supervised, request.minutes)
            self._train()

        self._tuning = None
        self.notices.clear()
        self.notices.hide()
        self._progress.show_done(0)
        self._enter("reading", "Reading the images…")
        self._worker.submit(work, ready, on_step=self._progress.show_done, on_error=self._ask)

    def _train(self) -> None:
        if self._tuning and self._tuning.training:
            self._enter("training", "Training…")
            work = partial(reports, self._tuning.training)
            self._worker.submit(work, lambda _: self._save(), on_step=self._report, on_error=self._ask)
        else:
            self._save()

    def _report(self, report: Report) -> None:
        self._remark = report.remark or self._remark
        self._progress.show_done(report.done)
        self.charts.add(report)
        self.status.setText(
            f"Training, {time_left(60 * report.minutes * (1 / report.done - 1))}: {self._remark}"
        )

    def _pause(self) -> None:
        self._worker.cancel_all()
        self._enter("paused", f"Paused: {self._remark}")

    def _resume(self) -> None:
        if self.state == "paused":
            self._train()
        elif self._request:
            self._read(self._request)

    def _cancel(self) -> None:
        self._worker.cancel_all()
        self._ask("")

    def _discard(self) -> None:
        if self._request and confirm(self, f"Throw away the training of {self._request.output.stem} so far?"):
            self._request.checkpoint.unlink(missing_ok=True)
            self._remember(None)
            self._ask("")

    def _save(self) -> None:
        tuning = self._tuning
        assert tuning

        def work() -> str:
            place_for(tuning.request.output.stem)  # another model may have taken the name meanwhile
            verdict = tuning.save()
            tuning.request.checkpoint.unlink(missing_ok=True)
            return verdict

        def done(verdict: str) -> None:
            self._remember(None)
            self._enter("ended", verdict)
            self.saved.emit()

        self._worker.cancel_all()
        self._enter("saving", "Saving…")
        self._worker.submit(work, done, on_error=self._ask)

    def _use(self) -> None:
        if self._request:
            self.chosen.emit(self._request.output.stem)
            self.close()

    def _command(self) -> list[str]:
        try:
            request = self.form.request() if self.state == "asking" else self._request
        except GrainlessError as error:
            self.status.setText(str(error))
            return []
        return request.arguments() if request else []
