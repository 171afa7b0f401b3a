"""From settings to the stages that a picture goes through."""

from dataclasses import replace
from functools import partial

import numpy as np

from grainless.backends.devices import choose_device
from grainless.backends.runner import Runner
from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify
from grainless.core.picture import Picture
from grainless.core.settings import ModelName, Settings
from grainless.core.steps import Step
from grainless.models.catalog import SPECIALISTS, bundled_name, nearest_specialist
from grainless.models.loading import describe_model, load_model
from grainless.networks import NoiseEstimator
from grainless.pipeline.automatic import Assessment
from grainless.pipeline.overview import overview
from grainless.pipeline.raw_stage import RawStage
from grainless.pipeline.stages import EnlargingStage, NetworkStage, Stage

RAW_MODEL = "raw"


def model_name(settings: Settings, step: Step, is_raw: bool = False) -> ModelName:
    default = RAW_MODEL if is_raw and step is Step.DENOISE else step.default_model
    return settings[step].model or bundled_name(default)


def needs_development(settings: Settings) -> bool:
    """Whether a RAW file must be developed for some step, and so cannot be saved as DNG."""
    if any(settings[step].on for step in Step if step is not Step.DENOISE):
        return True
    name = settings[Step.DENOISE].model
    return bool(name and Step.DENOISE in settings.possible_steps and not describe_model(name).raw_only)


def result_of(picture: Picture, settings: Settings, develop: bool) -> Picture:
    """The size, the type and the scale that the steps leave `picture` in, before any upscaling."""
    if picture.sensor and develop:
        return Picture(np.broadcast_to(np.uint16(0), picture.pixels.shape), np.iinfo(np.uint16).max)
    if picture.sensor and needs_development(settings):
        raise GrainlessError("A DNG can only be denoised, with a model for RAW files. Choose another format.")
    return picture


def stage_for(
    step: Step, assessment: Assessment, result: Picture, settings: Settings, notify: Notify
) -> Stage:
    is_raw = assessment.picture.sensor is not None
    name = model_name(settings, step, is_raw)
    entry = describe_model(name)
    entry.check_task(step, is_raw)

    found = noise = None
    if step is Step.DENOISE and name == SPECIALISTS:
        found, noise = _noise_levels(assessment, settings, None)
        name = nearest_specialist(noise)
    model = load_model(name)
    # The RAW network works on roots of the light, so its rounding errors shrink in the shadows.
    runner = Runner(
        model.network, choose_device(settings.device), notify, result.is_shallow or entry.raw_only
    )
    if entry.raw_only:
        return RawStage(assessment.picture, model, runner, assessment.sensor_noise, settings)
    needs_filler = model.needs_colour_noise and result.colours == 1
    if step is Step.DENOISE and (model.takes_noise or needs_filler):
        chosen = settings if model.takes_noise else replace(settings, noise=None, noise_offset=0)
        found, noise = _noise_levels(assessment, chosen, model.noise_estimator)

    kind = EnlargingStage if model.network.scale > 1 else NetworkStage
    stage = kind(step, result, model, runner, settings.enlargement if step.enlarges else 1, noise)
    stage.found_noise = found
    if model.network.takes_averages and len(stage.grid.tiles) > 1:
        runner.take_averages_from(partial(overview, assessment.picture, model.network.channels))
    return stage


def _noise_levels(
    assessment: Assessment, settings: Settings, estimator: NoiseEstimator | None
) -> tuple[float | None, float]:
    """The level found, unless one is set, and the level to remove."""
    if settings.noise is not None:
        return None, float(settings.noise)
    found = assessment.noise(settings, estimator)
    return found, settings.noise_level(found)
