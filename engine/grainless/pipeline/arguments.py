"""From the options of the command and the keywords of the library, which mean the same, to `Settings`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from grainless.backends.devices import choose_device
from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify
from grainless.core.masks import Mask, Masks
from grainless.core.settings import ModelName, Settings, StepSettings
from grainless.core.steps import Step
from grainless.models.loading import describe_model
from grainless.pipeline.plan import model_name

T = TypeVar("T")
ByStep = Sequence[tuple[Step | None, T]]
"""Values, each for one step, or with None for every step that it suits."""


def by_step(value: T | Mapping[str, T] | None) -> ByStep[T]:
    if isinstance(value, Mapping):
        return [(Step.named(name), each) for name, each in value.items() if each is not None]
    return [] if value is None else [(None, value)]


def spread(values: ByStep[T]) -> dict[Step, T]:
    """Each step's own value, or else the last one that is for all."""
    for_all = {step: value for named, value in values if named is None for step in Step}
    return for_all | {step: value for step, value in values if step}


def masks_from(masks: ByStep[Mask]) -> Masks:
    if any(step and step.enlarges for step, _ in masks):
        raise GrainlessError("Upscaling acts on the whole picture, and takes no mask.")
    return spread(masks)


def steps_named(task: str | Iterable[str]) -> list[Step]:
    if isinstance(task, str):
        task = [name.strip() for name in task.split(",")]
    if steps := [Step.named(name) for name in (task if isinstance(task, Iterable) else [task])]:
        return steps
    raise GrainlessError("Name at least one task, or leave the choice to Auto with None.")


def settings_from(
    notify: Notify,
    *,
    preset: Settings | None = None,
    task: str | Iterable[str] | None = None,
    models: ByStep[ModelName] = (),
    noise: float | str | None = None,
    scale: int | None = None,
    strengths: ByStep[float] = (),
    colour_strengths: ByStep[float] = (),
    grain: float | None = None,
    device: str = "auto",
) -> Settings:
    """What is None or empty is left as `preset` has it. The models and the device are checked."""
    settings = replace(preset or Settings(), device=device)
    for _, name in models:
        StepSettings(model=name)  # which checks its type
    if task is not None:
        settings = settings.only(*steps_named(task))
    elif models:
        if preset is None:
            settings = settings.only()
        for step, name in models:
            settings = settings.with_step(step or _step_for(name, scale is not None), on=True)
    if scale is not None:
        settings = replace(settings, scale=scale).with_step(Step.UPSCALE, on=True)
    settings = _with_models(settings, models)
    for field, values in (("strength", strengths), ("colour_strength", colour_strengths)):
        for step, value in spread(values).items():
            settings = settings.with_step(step, **{field: value})
    if noise is not None:
        settings = replace(settings, **_noise_fields(noise))
    if grain is not None:
        settings = replace(settings, grain=grain)

    choose_device(device)
    for step in settings.possible_steps:
        if chosen := settings[step].model:
            describe_model(chosen).check_task(step, is_raw=True)
    named = {step for step, _ in (*models, *strengths, *colour_strengths) if step}
    if grain:
        named.add(Step.DENOISE)
    for step in sorted(named.difference(settings.possible_steps)):
        notify(f"The step {step} is off, so what is set for it has no effect.")
    if settings.noise is not None or settings.noise_offset:
        _check_takes_noise(settings, notify)
    return settings


def _step_for(name: ModelName, has_scale: bool) -> Step:
    """What a model does when no task is named."""
    entry = describe_model(name)
    return Step.UPSCALE if has_scale and entry.serves(Step.UPSCALE) else Step.named(entry.main_task)


def _with_models(settings: Settings, models: ByStep[ModelName]) -> Settings:
    running = [step for step in Step if settings[step].on]
    for named, name in sorted(models, key=lambda pair: pair[0] is not None):
        steps = [named] if named else [step for step in running if step in describe_model(name).tasks]
        # With no step to serve, it is given to the first, where it is then refused.
        for step in steps or running[:1]:
            settings = settings.with_step(step, model=name)
    return settings


def _noise_fields(noise: float | str) -> dict[str, Any]:
    if not isinstance(noise, str):
        return {"noise": noise, "noise_offset": 0.0}
    with suppress(ValueError):
        if found := re.fullmatch(r"auto([+-].+)?", noise.replace(" ", "").lower()):
            return {"noise": None, "noise_offset": float(found[1] or 0)}
        return {"noise": float(noise), "noise_offset": 0.0}
    raise GrainlessError(f"The noise level must be a number, auto, or such as auto+2, not {noise!r}.")


def _check_takes_noise(settings: Settings, notify: Notify) -> None:
    if Step.DENOISE not in settings.possible_steps:
        notify("Nothing is denoised, so the noise level has no effect.")
    elif not (entry := describe_model(model_name(settings, Step.DENOISE))).takes_noise:
        notify(f"The model {entry.name} takes no noise level, so setting one has no effect.")
