"""A card for each step: its switch and its model, and while it is on, its controls."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QFrame, QSizePolicy, QVBoxLayout, QWidget

from grainless.core.settings import MAX_GRAIN, MAX_NOISE, MAX_NOISE_OFFSET, MAX_STRENGTH, SCALES, Settings
from grainless.core.steps import Step
from grainless.models.downloads import CRISP, DOWNLOADS, consent_question, download_model
from grainless.models.entry import Entry, Group
from grainless_app.state.outlook import STEP_NAMES, Outlook
from grainless_app.window.inputs import Choice, Slider, Switch
from grainless_app.window.session import Session
from grainless_app.window.widgets import column, combo, confirm, label, plain_tip, row, styled
from grainless_app.window.worker import Worker

_WIDEST_NAME = "Luminance noise"


class StepCard(QFrame):
    def __init__(self, session: Session, step: Step) -> None:
        super().__init__()
        styled(self, "card")
        self._session, self.step, self._name = session, step, STEP_NAMES[step]
        self._listed: list[Entry] = []
        self._outlook: Outlook | None = None
        self.switch, self.tag = Switch(self._name), label("Auto", "hint")
        self.model = styled(combo(f"{self._name}: model", {}), "flat")
        self.model.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.model.setFixedWidth(self.fontMetrics().horizontalAdvance("RAW sensor noise") + 36)
        self.strength = self._percentage("Strength", MAX_STRENGTH, 1)
        self.body = column(*self._controls(), spacing=4)
        self.body.setContentsMargins(4, 0, 2, 4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 7, 8, 7)
        layout.addWidget(
            row(self.switch, label(self._name, "heading"), self.tag, None, self.model, spacing=6)
        )
        layout.addWidget(self.body)
        self.switch.clicked.connect(lambda on: self._change_step(f"Switch {self._name}", on=on))
        self.model.activated.connect(lambda: self._choose_model(self.model.currentData()))
        self.strength.changed.connect(self._choose_strength)

    def show_outlook(self, outlook: Outlook) -> None:
        self._outlook, step = outlook, self.step
        is_on, entry = outlook.runs(step), outlook.model(step)
        self.switch.setChecked(is_on)
        self.tag.setVisible(outlook.settings.is_left_to_auto(step))
        self.body.setVisible(is_on)
        self._list_models(outlook.models(step))
        self.model.setVisible(is_on and len(self._listed) > 1)
        self.model.setCurrentIndex(self.model.findData(entry.name) if entry else -1)
        self.model.setToolTip(plain_tip(entry.purpose) if entry else "")
        self.strength.show_value(100 * outlook.settings[step].strength)

    @property
    def _settings(self) -> Settings:
        return self._session.shoot.settings

    def _controls(self) -> list[QWidget]:
        return [self.strength]

    def _slider(self, name: str, limits: tuple[float, float], usual: float, **options: Any) -> Slider:
        slider = Slider(name, limits, usual, **options)
        slider.name.setFixedWidth(self.fontMetrics().horizontalAdvance(_WIDEST_NAME) + 2)
        slider.describe(f"{self._name}: {name}")
        return slider

    def _percentage(self, name: str, most: float, usual: float) -> Slider:
        return self._slider(name, (0, 100 * most), 100 * usual, unit="%")

    def _list_models(self, entries: list[Entry]) -> None:
        """Under a heading for each group but the first."""
        if entries == self._listed:
            return
        self._listed, items = entries, self.model.model()
        assert isinstance(items, QStandardItemModel)
        self.model.clear()
        for group in dict.fromkeys(entry.group for entry in entries):
            if group is not Group.DEFAULT:
                self.model.addItem(group.value)
                heading, font = items.item(self.model.count() - 1), self.font()
                font.setBold(True)
                heading.setFont(font)
                heading.setEnabled(False)
            for entry in (entry for entry in entries if entry.group is group):
                self.model.addItem(entry.title, entry.name)
                tip = plain_tip(f"{entry.purpose}\nIn the command: {entry.name}")
                self.model.setItemData(self.model.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)
        self.model.view().setMinimumWidth(min(self.model.view().sizeHintForColumn(0) + 32, 480))

    def _change_step(self, text: str, gesture: object | None = None, **changes: Any) -> None:
        self._session.change(text, self._settings.with_step(self.step, **changes), gesture)

    def _choose_model(self, name: str) -> None:
        assert self._outlook
        self._change_step(
            "Choose Model", model=None if name == self._outlook.default_model(self.step) else name
        )

    def _choose_strength(self, percent: float) -> None:
        self._change_step("Strength", self.strength.gesture, strength=percent / 100, colour_strength=None)


class DenoiseCard(StepCard):
    def _controls(self) -> list[QWidget]:
        self.mode = Choice("Noise level", {"auto": "Auto", "manual": "Manual"})
        self._reading = label("Noise level")
        fine = {"decimals": 1, "is_finer_near_zero": True}
        self.offset = self._slider("Less or more", (-MAX_NOISE_OFFSET, MAX_NOISE_OFFSET), 0, **fine)
        self.level = self._slider("Level", (0, MAX_NOISE), 10, **fine)
        self.strength = self._percentage(_WIDEST_NAME, MAX_STRENGTH, 1)
        self.colour = self._percentage("Colour noise", MAX_STRENGTH, 1)
        self.grain = self._percentage("Keep grain", MAX_GRAIN, 0)
        for control, tip in (
            (self.offset, "Added to the level that Auto finds, so it suits photos of any ISO."),
            (self.strength, "How much of the light and dark speckle to remove."),
            (self.colour, "How much of the coloured blotches to remove."),
            (self.grain, "Puts back fine, even, colourless grain, so that skin does not look waxy."),
        ):
            control.setToolTip(tip)
        self._noise = column(row(self._reading, None, self.mode), self.offset, self.level, spacing=4)
        self.mode.chosen.connect(self._choose_mode)
        self.offset.changed.connect(lambda by: self._change("Noise Level", self.offset, noise_offset=by))
        self.level.changed.connect(lambda level: self._change("Noise Level", self.level, noise=level))
        self.grain.changed.connect(
            lambda percent: self._change("Keep Grain", self.grain, grain=percent / 100)
        )
        self.colour.changed.connect(self._choose_colour)
        return [self._noise, self.strength, self.colour, self.grain]

    def show_outlook(self, outlook: Outlook) -> None:
        super().show_outlook(outlook)
        settings, entry = outlook.settings, outlook.model(self.step)
        is_auto = settings.noise is None
        self._noise.setVisible(bool(entry and entry.takes_noise))
        self.mode.select("auto" if is_auto else "manual")
        has_reading = is_auto and outlook.noise is not None
        self._reading.setText(f"Noise level {outlook.noise:.1f}" if has_reading else "Noise level")
        self.offset.setVisible(is_auto)
        self.offset.show_value(settings.noise_offset)
        self.level.setVisible(not is_auto)
        self.level.show_value(settings.noise or 0)
        self.colour.setVisible(outlook.has_colour)
        self.colour.show_value(100 * settings[self.step].strengths[1])
        self.grain.show_value(100 * settings.grain)

    def _change(self, text: str, slider: Slider, **changes: Any) -> None:
        self._session.change(text, replace(self._settings, **changes), slider.gesture)

    def _choose_mode(self, mode: str) -> None:
        """The manual level starts where Auto was."""
        assert self._outlook
        level = 10 if self._outlook.noise is None else round(self._outlook.noise, 1)
        self._session.change("Noise Level", replace(self._settings, noise=None if mode == "auto" else level))

    def _choose_strength(self, percent: float) -> None:
        self._choose_strengths("Luminance Noise", self.strength)

    def _choose_colour(self) -> None:
        self._choose_strengths("Colour Noise", self.colour)

    def _choose_strengths(self, text: str, moved: Slider) -> None:
        strength, colour = self.strength.value / 100, self.colour.value / 100
        own_colour = None if colour == strength else colour
        self._change_step(text, moved.gesture, strength=strength, colour_strength=own_colour)


class UpscaleCard(StepCard):
    def _controls(self) -> list[QWidget]:
        self._downloader = Worker(self)
        self.scale = Choice("Scale", {scale: f"{scale}×" for scale in SCALES})
        self.look = Choice("Look", {None: "Faithful", CRISP: "Crisp"})
        self.note = label(kind="hint")
        self.scale.chosen.connect(
            lambda scale: self._session.change("Scale", replace(self._settings, scale=scale))
        )
        self.look.chosen.connect(self._choose_look)
        return [row(self.scale, self.look), self.note, self.strength]

    def show_outlook(self, outlook: Outlook) -> None:
        super().show_outlook(outlook)
        model = outlook.settings[self.step].model
        self.scale.select(outlook.settings.scale)
        self.look.select(CRISP if self._downloader.is_busy else model)
        self.look.setEnabled(not self._downloader.is_busy)
        note = (
            "This model invents detail."
            if model in DOWNLOADS and DOWNLOADS[str(model)].tasks == (self.step,)
            else ""
        )
        self.note.setText("Downloading…" if self._downloader.is_busy else note)
        self.note.setVisible(bool(self.note.text()))

    def _choose_look(self, model: str | None) -> None:
        session, document = self._session, self._session.shoot.current
        assert self._outlook and document

        def downloaded(name: str) -> None:
            session.use_model(name, document)

        def failed(message: str) -> None:
            session.adjusted.emit()
            session.failed.emit(message)

        if model is None or model in session.shoot.models:
            self._change_step("Choose Model", model=model)
        elif confirm(self, consent_question(model)):
            self._downloader.submit(partial(download_model, model), downloaded, on_error=failed)
        self.show_outlook(self._outlook)


def card_for(session: Session, step: Step) -> StepCard:
    return {Step.DENOISE: DenoiseCard, Step.UPSCALE: UpscaleCard}.get(step, StepCard)(session, step)
