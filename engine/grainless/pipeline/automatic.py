"""Choosing the steps that a picture needs."""

from functools import cached_property

from grainless.core.picture import Picture
from grainless.core.sensor_noise import SensorNoise
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.networks import NoiseEstimator
from grainless.pipeline.noise_level import measure_noise
from grainless.pipeline.raw_noise import measure_sensor_noise


class Assessment:
    """What is measured in a picture, each thing once and only if it is asked for."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._levels: dict[NoiseEstimator | None, float] = {}

    @property
    def found_noise(self) -> float | None:
        """The first level that was measured, if any."""
        return next(iter(self._levels.values()), None)

    def noise(self, estimator: NoiseEstimator | None = None) -> float:
        if estimator not in self._levels:
            self._levels[estimator] = measure_noise(self.picture, estimator)
        return self._levels[estimator]

    @cached_property
    def sensor_noise(self) -> SensorNoise:
        assert self.picture.sensor
        return measure_sensor_noise(self.picture.sensor)


def choose_steps(assessment: Assessment, settings: Settings) -> dict[Step, float]:
    """The steps to run, in order, each with the share of its strength to apply."""
    picture = assessment.picture
    steps = [step for step in settings.possible_steps if step.enlarges or not picture.is_halftone]
    if settings.is_left_to_auto(Step.DEBLOCK) and not (picture.quantisation and picture.quantisation[1] > 4):
        steps = [step for step in steps if step is not Step.DEBLOCK]
    return dict.fromkeys(steps, 1.0)
