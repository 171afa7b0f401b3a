"""What the user chooses. The window, the command and the library all fill in one `Settings`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from grainless.core.checks import check_choice, check_range
from grainless.core.errors import GrainlessError
from grainless.core.steps import Step

SCALES = (2, 3, 4)
DEVICES = ("auto", "cpu", "cuda", "mps")
MAX_NOISE = 100
MAX_NOISE_OFFSET = 25
MAX_STRENGTH = 2
MAX_GRAIN = 1
MAX_PIXELS = 400_000_000

ModelName = str | os.PathLike[str]
Strengths = tuple[float, float]
"""For brightness, then for colour."""


@dataclass(frozen=True)
class StepSettings:
    """A step that is off keeps its model and strengths."""

    on: bool | None = None
    """None leaves it to Auto."""
    model: ModelName | None = None
    """None is the step's default."""
    strength: float = 1.0
    colour_strength: float | None = None

    def __post_init__(self) -> None:
        check_choice("switch", self.on, (None, True, False))
        if not isinstance(self.model, str | os.PathLike | None):
            raise GrainlessError(f"The model must be a name or a path, not {self.model!r}.")
        check_range("strength", self.strength, 0, MAX_STRENGTH)
        if self.colour_strength is not None:
            check_range("colour strength", self.colour_strength, 0, MAX_STRENGTH)

    @property
    def strengths(self) -> Strengths:
        colour = self.strength if self.colour_strength is None else self.colour_strength
        return float(self.strength), float(colour)


@dataclass(frozen=True)
class Settings:
    """With no arguments, everything is automatic."""

    steps: tuple[StepSettings, ...] = tuple(StepSettings() for _ in Step)
    """In the order of `Step`. Read one as `settings[step]`."""
    noise: float | None = None
    """σ on the 0–255 scale. None measures it."""
    noise_offset: float = 0.0
    """Added to a measured level."""
    grain: float = 0.0
    """How much grain to put back after denoising, as a share of the noise level."""
    scale: int = 2
    """It counts only while upscaling is on."""
    device: str = "auto"

    def __post_init__(self) -> None:
        check_choice("scale", self.scale, SCALES)
        check_choice("device", self.device, DEVICES)
        if self.noise is not None:
            check_range("noise level", self.noise, 0, MAX_NOISE)
        check_range("noise offset", self.noise_offset, -MAX_NOISE_OFFSET, MAX_NOISE_OFFSET)
        check_range("grain", self.grain, 0, MAX_GRAIN)

    def __getitem__(self, step: Step) -> StepSettings:
        return self.steps[list(Step).index(step)]

    def with_step(self, step: Step, **changes: Any) -> "Settings":
        steps = tuple(replace(self[each], **changes) if each == step else self[each] for each in Step)
        return replace(self, steps=steps)

    def only(self, *steps: Step) -> "Settings":
        """With `steps` on, and the others off."""
        return replace(self, steps=tuple(replace(self[step], on=step in steps) for step in Step))

    def is_left_to_auto(self, step: Step) -> bool:
        return step.is_automatic and self[step].on is None

    @property
    def is_automatic(self) -> bool:
        """Whether any step is left to Auto."""
        return any(self.is_left_to_auto(step) for step in Step)

    @property
    def possible_steps(self) -> list[Step]:
        """Those that are on, or that Auto may turn on."""
        return [step for step in Step if self[step].on or self.is_left_to_auto(step)]

    @property
    def enlargement(self) -> int:
        """How many times wider the result is."""
        return int(self.scale) if self[Step.UPSCALE].on else 1

    def noise_level(self, found: float) -> float:
        """The level to remove from a picture in which `found` was measured."""
        if self.noise is not None:
            return float(self.noise)
        return min(max(round(found + self.noise_offset, 1), 0), MAX_NOISE)

    def as_record(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        steps = {
            step.value: {**asdict(chosen), "model": chosen.model and os.fspath(chosen.model)}
            for step, chosen in zip(Step, self.steps, strict=True)
        }
        return {**asdict(self), "steps": steps}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Settings":
        """What is missing takes its default. Records of 0.5.0, which name one task, are read too."""
        try:
            values = dict(record)
            if "steps" in values:
                steps = dict(values.pop("steps"))
                return cls(tuple(StepSettings(**steps.get(step, {})) for step in Step), **values)
            task = values.pop("task", None)
            own = {name: values.pop(name) for name in asdict(StepSettings()) if name in values}
            step = Step.named(task or Step.DENOISE)
            settings = cls(**values).with_step(step, **own)
        except GrainlessError:
            raise
        except (TypeError, ValueError) as error:
            raise GrainlessError("The stored settings are damaged.") from error
        return settings.only(step) if task else settings


def check_size(pixels: int, enlargement: int = 1) -> None:
    """Refuse a picture that is past the limit, or would be once enlarged."""
    if (total := pixels * enlargement**2) > MAX_PIXELS:
        verb = "has" if enlargement == 1 else f"would, at {enlargement}×, have"
        raise GrainlessError(
            f"The picture {verb} {total:,} pixels, and the limit is {MAX_PIXELS:,} "
            f"({MAX_PIXELS // 10**6} megapixels)."
        )
