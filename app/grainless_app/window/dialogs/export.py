"""Export: the questions, then the progress, then what came of it. Closing it leaves the export running."""

from PySide6.QtWidgets import QDialog, QLayout, QListWidget, QVBoxLayout, QWidget

from grainless.core.errors import GrainlessError
from grainless_app.state.exports import export_wait
from grainless_app.window.dialogs.export_form import ExportForm
from grainless_app.window.exporter import Exporter
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.widgets import Progress, button, counted, having, label, row

_WIDTH = 540


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, previewer: Previewer, exporter: Exporter) -> None:
        super().__init__(parent)
        having(self, windowTitle="Export – Grainless")
        self._session, self._previewer, self._exporter = session, previewer, exporter
        self.state = ""
        self.form = ExportForm(session)
        self.status, self._progress = label(wraps=True), Progress("Export progress")
        self.problems = having(QListWidget(), accessibleName="Failures and losses", wordWrap=True)
        self.start = button("Export", self._start, primary=True)
        self.reveal = button("Show in Folder", exporter.show_in_folder, primary=True)
        self._carry_on, self._close = (
            button("Keep Working", self.close, primary=True),
            button("Close", self.close),
        )
        self._buttons = {  # each with the states that it shows in
            button("Cancel", self._cancel): ("asking", "running"),
            self._carry_on: ("running",),
            self._close: ("ended",),
            self.start: ("asking",),
            self.reveal: ("ended",),
        }
        layout = QVBoxLayout(self)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        layout.setContentsMargins(18, 18, 18, 14)
        layout.setSpacing(14)
        for part in (self.form, self.status, self._progress, self.problems, row(None, *self._buttons)):
            part.setFixedWidth(_WIDTH)
            layout.addWidget(part)
        exporter.changed.connect(self._follow_export)
        for signal in (session.shown, session.adjusted):
            signal.connect(self._follow_shoot)
        for signal in (self.form.scope.chosen, previewer.settled):
            signal.connect(self._count)

    def begin(self) -> None:
        """Show the export that is running, or else ask about a new one."""
        if not self._exporter.is_running and not (self.isVisible() and self.state == "asking"):
            self.form.fill()
            self._enter("asking")
            self._count()
        self.show()
        self.activateWindow()

    def _enter(self, state: str) -> None:
        is_new, self.state = state != self.state, state
        self.form.setVisible(state == "asking")
        self._progress.setVisible(state == "running")
        self.problems.setVisible(state != "asking" and bool(self._exporter.problems))
        self.reveal.setEnabled(self._exporter.last_target is not None)
        for made, states in self._buttons.items():
            made.setVisible(state in states)
        if is_new:  # so that a second press of Enter cancels nothing
            first = {"asking": self.start, "running": self._carry_on, "ended": self._close}[state]
            first.setDefault(True)
            first.setFocus()

    def _say(self, text: str) -> None:
        self.status.setText(text)
        self.status.setVisible(bool(text))

    def _follow_shoot(self) -> None:
        if self.isVisible() and self.state == "asking":
            self.form.count()
            self._count()

    def _count(self) -> None:
        if self.state == "asking":
            documents = self.form.documents
            self.start.setText(f"Export {counted(len(documents), 'Photo')}")
            self.start.setEnabled(bool(documents))
            self._say(export_wait(self._session.shoot, documents, self._previewer.current))

    def _start(self) -> None:
        form = self.form
        try:
            folder, options = form.target_folder, form.options
        except GrainlessError as error:
            self._say(str(error))
            return
        form.remember()
        self.problems.clear()
        self._exporter.start(form.documents, folder, options, form.earlier.value)

    def _cancel(self) -> None:
        if self.state == "running":
            self._exporter.cancel()
        else:
            self.close()

    def _follow_export(self) -> None:
        exporter = self._exporter
        self.problems.addItems(exporter.problems[self.problems.count() :])
        self._progress.show_done(exporter.countdown.done)
        self._say(exporter.headline or exporter.summary)
        self._enter("running" if exporter.is_running else "ended")
