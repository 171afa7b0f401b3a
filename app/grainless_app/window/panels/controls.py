"""The controls that choose how a photo is restored. Only those that apply are shown."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSlider, QVBoxLayout, QWidget

from grainless.core.settings import MAX_NOISE, MAX_STRENGTH, SCALES
from grainless.models.catalog import list_models
from grainless_app.window.session import Session
from grainless_app.window.widgets import Choice, column, combo, fill, having, label, row

TASK_NAMES = {"denoise": "Denoise", "deblock": "JPEG damage", "upscale": "Upscale"}
_NOISE_STEPS = 200  # spaced by their squares, since most photos are under 15


class Strength(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.slider = having(QSlider(Qt.Orientation.Horizontal), maximum=100 * MAX_STRENGTH, singleStep=5)
        self.slider.setAccessibleName(f"{name} strength")
        self._reading = label(kind="hint")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(column(row(label(name), None, self._reading), self.slider, spacing=2))

    def show_strength(self, strength: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(100 * strength))
        self._reading.setText(f"{strength:.0%}")


class Controls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._models = {entry.name: entry for entry in list_models()}
        self._found = 0.0
        self.task = Choice("Task", TASK_NAMES)
        self.scale = Choice("Scale", {scale: f"{scale}×" for scale in SCALES})
        self.model, self.rival = combo("Model", {}), combo("Compare with", {})
        self.auto = having(QCheckBox("Auto"), accessibleName="Find the noise level automatically")
        self.noise = having(
            QSlider(Qt.Orientation.Horizontal), maximum=_NOISE_STEPS, accessibleName="Noise level"
        )
        self.level = having(QDoubleSpinBox(), decimals=1, maximum=MAX_NOISE, keyboardTracking=False)
        self.level.setAccessibleName("Noise level, from 0 to 100")
        self.brightness, self.colour = Strength("Brightness"), Strength("Colour")
        self.shared = having(QCheckBox("Same settings for all photos"), checked=True)
        self._purpose = label(kind="hint", wraps=True)
        self._scale_group = column(label("Scale", "heading"), self.scale)
        self._noise_group = column(
            row(label("Noise level", "heading"), None, self.auto, self.level), self.noise
        )
        self._rival_group = column(label("Compare with", "heading"), self.rival)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(18)
        for group in (
            column(label("Task", "heading"), self.task),
            column(label("Model", "heading"), self.model, self._purpose),
            self._scale_group,
            self._noise_group,
            column(label("Strength", "heading"), self.brightness, self.colour),
            self._rival_group,
            self.shared,
        ):
            layout.addWidget(group)

        self.task.chosen.connect(self._choose_task)
        self.scale.chosen.connect(lambda scale: self._change(scale=scale))
        self.model.activated.connect(lambda: self._change(model=self.model.currentData()))
        self.rival.activated.connect(lambda: session.compare_with(self.rival.currentData()))
        self.auto.clicked.connect(lambda auto: self._change(noise=None if auto else self.level.value()))
        self.noise.valueChanged.connect(
            lambda step: self._change(noise=round(MAX_NOISE * (step / _NOISE_STEPS) ** 2, 1))
        )
        self.level.valueChanged.connect(lambda level: self._change(noise=level))
        self.brightness.slider.valueChanged.connect(self._choose_strengths)
        self.colour.slider.valueChanged.connect(self._choose_strengths)
        self.shared.clicked.connect(session.share_settings)
        for signal in (
            session.settings_changed,
            session.results_changed,
            session.shown,
            session.documents_changed,
        ):
            signal.connect(self._show)
        self.reload_models()

    def reload_models(self) -> None:
        """Nothing is left pointing at a model that has gone."""
        self._models = {entry.name: entry for entry in list_models()}
        session = self._session
        for document in session.documents:
            if document.settings.model not in self._models:
                document.settings = replace(document.settings, model=None)
        if session.rival_model and session.rival_model not in self._models:
            session.compare_with(None)
        if session.settings.model and session.settings.model not in self._models:
            self._change(model=None)
        self._show()

    def use_model(self, name: str) -> None:
        self.reload_models()
        task, tasks = self._session.settings.task, self._models[name].tasks
        self._change(model=name, task=task if task in tasks else tasks[0])

    def _change(self, **changes: Any) -> None:
        self._session.change(replace(self._session.settings, **changes))

    def _choose_task(self, task: str) -> None:
        entry = self._models.get(str(self._session.settings.model))
        self._change(task=task, model=entry.name if entry and task in entry.tasks else None)

    def _choose_strengths(self) -> None:
        self._change(
            strength=self.brightness.slider.value() / 100, colour_strength=self.colour.slider.value() / 100
        )

    def _show(self) -> None:
        session, settings = self._session, self._session.settings
        names = {name: name for name, entry in self._models.items() if settings.task in entry.tasks}
        entry = self._models.get(str(settings.model_name))
        self.task.select(settings.task)
        self.scale.select(settings.scale)
        fill(self.model, names, settings.model_name)
        fill(self.rival, {None: "The original", **names}, session.rival_model)
        self._purpose.setText(entry.purpose if entry else "")
        self._scale_group.setVisible(settings.task == "upscale")
        self._noise_group.setVisible(bool(entry and entry.takes_noise and settings.task == "denoise"))
        self._rival_group.setVisible(len(names) > 1)
        self.colour.setVisible(session.original is None or session.original.picture.colours > 1)
        self.shared.setVisible(len(session.documents) > 1)
        self.shared.setChecked(session.shares_settings)
        for control, strength in zip((self.brightness, self.colour), settings.strengths, strict=True):
            control.show_strength(strength)

        if session.result and session.result.restoration.noise is not None:
            self._found = session.result.restoration.noise
        level = self._found if settings.noise is None else settings.noise
        self.auto.setChecked(settings.noise is None)
        with QSignalBlocker(self.noise), QSignalBlocker(self.level):
            if self.level.value() != level:  # or it would undo what the user is typing
                self.level.setValue(level)
            if round(MAX_NOISE * (self.noise.value() / _NOISE_STEPS) ** 2, 1) != level:
                self.noise.setValue(round(_NOISE_STEPS * (level / MAX_NOISE) ** 0.5))
