"""The panel that says how the photo on screen is restored."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from grainless.core.steps import Step
from grainless_app.state.outlook import Outlook
from grainless_app.window.inputs import Switch
from grainless_app.window.panels.presets import Presets
from grainless_app.window.panels.steps import card_for
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.widgets import button, column, label, row
from grainless_app.window.worker import Worker


class SettingsPanel(QWidget):
    def __init__(self, session: Session, previewer: Previewer) -> None:
        super().__init__()
        self._session, self._previewer = session, previewer
        self.presets, self.reset = Presets(session), button("Reset", session.reset)
        self.reset.setToolTip("Take away the settings and masks of the selected photos")
        self.auto, self.summary = (
            Switch("Auto: choose the steps for each photo"),
            label(kind="hint", wraps=True),
        )
        heading = column(label("Auto", "heading"), self.summary, spacing=0)
        auto = row(self.auto, heading, spacing=6)
        auto.setContentsMargins(8, 4, 0, 4)
        self.cards = {step: card_for(session, step) for step in Step}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        for part in (row(self.presets, None, self.reset), auto, *self.cards.values()):
            layout.addWidget(part)
        layout.addStretch(1)
        self.auto.clicked.connect(lambda is_on: session.change("Switch Auto", self._outlook.with_auto(is_on)))
        for signal in (session.shown, previewer.shown, previewer.changed):
            signal.connect(self._show)

    @property
    def is_busy(self) -> bool:
        return any(worker.is_busy for worker in self.findChildren(Worker))

    @property
    def _outlook(self) -> Outlook:
        shoot = self._session.shoot
        return Outlook(shoot.settings, shoot.models, self._previewer.current)

    def _show(self) -> None:
        outlook = self._outlook
        self.auto.setChecked(outlook.is_automatic)
        self.summary.setText(outlook.summary)
        self.reset.setEnabled(any(document.is_adjusted for document in self._session.shoot.chosen))
        for card in self.cards.values():
            card.show_outlook(outlook)
