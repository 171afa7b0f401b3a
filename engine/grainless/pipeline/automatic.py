"""Auto: what a picture shows, and how much of each step that calls for.

The thresholds were set on training photos, compressed with and without simulated camera noise.
"""

from functools import cached_property

import numpy as np

from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.core.sensor_noise import SensorNoise
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.networks import NoiseEstimator
from grainless.pipeline.jpeg_damage import quantisation_step
from grainless.pipeline.noise_level import measure_noise, measure_noise_under_jpeg
from grainless.pipeline.raw_noise import measure_sensor_noise

# Each pair is the measure under which nothing is done, and the one from which all of it is.
_QUANTISATION_STEPS = (3, 5)  # about libjpeg's qualities 88 and 80
_NOISE_UNDER_JPEG = (1, 2)


class Assessment:
    """What is measured in a picture, each thing once and only if it is asked for."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._levels: dict[NoiseEstimator | None, float] = {}

    def noise(self, settings: Settings, estimator: NoiseEstimator | None = None) -> float:
        """The level for the denoiser.

        JPEG damage reads as noise, but a denoiser loses detail that the deblocker would recover. So on
        Auto, a picture that was clean before it was compressed is left to the deblocker alone.
        """
        may_be_clean = settings.is_left_to_auto(Step.DENOISE) and self.share_of(Step.DEBLOCK, settings)
        share = self._noisiness if may_be_clean and self._jpeg_damage else 1.0
        if share and estimator not in self._levels:
            self._levels[estimator] = measure_noise(self.picture, estimator)
        return round(share * self._levels.get(estimator, 0), 1)

    @cached_property
    def sensor_noise(self) -> SensorNoise:
        assert self.picture.sensor
        return measure_sensor_noise(self.picture.sensor)

    def share_of(self, step: Step, settings: Settings) -> float:
        """How much of its strength `step` gets, from 0 if it is not to run, to 1."""
        if step not in settings.possible_steps:
            return 0.0
        if not (step.enlarges or settings[step].model) and self.is_halftone:
            return 0.0
        return self._jpeg_damage if step is Step.DEBLOCK and settings.is_left_to_auto(step) else 1.0

    @cached_property
    def is_halftone(self) -> bool:
        """Whether its dots are the picture, which the default models would take for damage."""
        picture = self.picture
        if picture.is_halftone:
            return True
        colours = picture.pixels[..., : picture.colours]
        return not picture.sensor and _has_two_values(picture.sample()) and _has_two_values(colours)

    @cached_property
    def _jpeg_damage(self) -> float:
        if self.picture.sensor:
            return 0.0
        return float(np.interp(quantisation_step(self.picture), _QUANTISATION_STEPS, (0, 1)))

    @cached_property
    def _noisiness(self) -> float:
        return float(np.interp(measure_noise_under_jpeg(self.picture), _NOISE_UNDER_JPEG, (0, 1)))


def _has_two_values(pixels: Pixels) -> bool:
    return sum(np.count_nonzero(pixels == value) for value in (pixels.min(), pixels.max())) == pixels.size
