"""What a photo's settings come to: which steps run, with which models, and what Auto found."""

from collections.abc import Mapping
from dataclasses import dataclass

from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.models.entry import Entry, Group
from grainless_app.state.previews import Preview, Result

STEP_NAMES = {step: step.label for step in Step} | {Step.DEBLOCK: "JPEG repair"}


@dataclass(frozen=True)
class Outlook:
    settings: Settings
    catalog: Mapping[str, Entry]
    preview: Preview | None

    @property
    def _result(self) -> Result | None:
        return self.preview.result if self.preview else None

    @property
    def has_colour(self) -> bool:
        original = self.preview.original if self.preview else None
        return original is None or original.picture.colours > 1

    @property
    def is_raw(self) -> bool:
        return bool(self.preview and self.preview.original and self.preview.original.picture.sensor)

    @property
    def noise(self) -> float | None:
        """The level that is removed, once it is known."""
        result = self._result
        found = result.restoration.found_noise if result else None
        return self.settings.noise if found is None else self.settings.noise_level(found)

    @property
    def is_automatic(self) -> bool:
        """Whether Auto has every step that it can have."""
        return all(self.settings.is_left_to_auto(step) for step in Step if step.is_automatic)

    def runs(self, step: Step) -> bool:
        """Until Auto has looked at the photo, it is expected to denoise and no more."""
        if not self.settings.is_left_to_auto(step):
            return bool(self.settings[step].on)
        result = self._result
        if result and result.restoration.settings.is_left_to_auto(step):
            restoration = result.restoration
            if step is Step.DENOISE and restoration.noise == 0 and restoration.deblocking:
                return False  # a clean JPEG, whose damage would read as noise if the step were switched on
            return step in restoration.steps
        return step is Step.DENOISE

    def models(self, step: Step) -> list[Entry]:
        return [entry for entry in self.catalog.values() if entry.serves(step, self.is_raw)]

    def default_model(self, step: Step) -> str | None:
        defaults = [entry for entry in self.models(step) if entry.group is Group.DEFAULT]
        defaults.sort(key=lambda entry: not entry.raw_only)
        return defaults[0].name if defaults else None

    def model(self, step: Step) -> Entry | None:
        return self.catalog.get(str(self.settings[step].model or self.default_model(step)))

    def with_auto(self, is_on: bool) -> Settings:
        """Switched off, Auto leaves each step as it had set it. Switched on, it sets the deblocking anew."""
        settings, result = self.settings, self._result
        for step in Step:
            if step.is_automatic:
                settings = settings.with_step(step, on=None if is_on else self.runs(step))
        if is_on:
            return settings.with_step(Step.DEBLOCK, strength=1.0)
        if result and result.restoration.noise == 0 and not self.is_raw:
            settings = settings.with_step(Step.DENOISE, on=False)
        if result and self.runs(Step.DEBLOCK):
            strength = settings[Step.DEBLOCK].strength * result.restoration.deblocking
            settings = settings.with_step(Step.DEBLOCK, strength=round(strength, 2))
        return settings

    @property
    def summary(self) -> str:
        result = self._result
        if not self.is_automatic:
            return "Switch on to choose for each photo"
        if self.preview and self.preview.failure:
            return "Chooses the steps for each photo"
        if result is None:
            return "Looking at the photo…"
        restoration, found = result.restoration, []
        if Step.DENOISE in restoration.steps and (noise := restoration.found_noise) != 0:
            found.append("noise" if noise is None else f"{_degree(noise / 15)} noise")
        if Step.DEBLOCK in restoration.steps:
            found.append("JPEG damage")
        return f"Found {' and '.join(found) or 'nothing to repair'}"


def _degree(share: float) -> str:
    return "light" if share < 0.3 else "some" if share < 0.7 else "heavy"
