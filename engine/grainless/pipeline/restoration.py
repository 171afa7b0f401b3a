"""Restoring one picture, tile by tile."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import torch

from grainless.backends.devices import choose_device
from grainless.backends.fast import buffers
from grainless.backends.runner import Runner
from grainless.backends.threads import core_count, in_parallel
from grainless.core.jobs import Job, Notify
from grainless.core.picture import Picture
from grainless.core.planes import Pixels, Planes
from grainless.core.resampling import resize
from grainless.core.settings import Settings, check_size
from grainless.core.tiles import Rect
from grainless.models.catalog import SPECIALISTS, nearest_specialist
from grainless.models.loading import describe_model, load_model
from grainless.models.model import LEVEL_PER_SCALE
from grainless.networks import NoiseEstimator
from grainless.pipeline.base import base_pixels, network_input
from grainless.pipeline.blend import blend
from grainless.pipeline.channels import colour_noise, residual_of
from grainless.pipeline.noise_level import measure_noise
from grainless.pipeline.smoothing import REACH, faint_detail

_FADE_BELOW = 0.2  # of the level found. Told far too little, a network removes more than it was told.
_SMOOTH_ABOVE = 1.1  # times the level found


@dataclass(frozen=True)
class Restored:
    picture: Picture
    description: str
    """The model and the settings, for the user and for the saved file."""


class Restoration:
    """One picture under one choice of model, task and noise level."""

    def __init__(self, picture: Picture, settings: Settings, notify: Notify) -> None:
        self.picture, self.settings = picture, settings
        cores = core_count()
        check_size(picture.height * picture.width, settings.enlargement)
        self.noise: float | None = None
        """The level set or found, on the 0–255 scale. None if the model has no use for one."""
        name = settings.model_name
        describe_model(name).check_task(settings.task)
        if name == SPECIALISTS:
            self.noise = self._noise_level(None)
            name = nearest_specialist(self.noise)
        self.model = load_model(name)
        self._scale = self.model.network.working_scale(settings.enlargement)
        self._level = LEVEL_PER_SCALE * self._scale
        if self.model.takes_noise:
            self.noise = self._noise_level(self.model.noise_estimator)
            self._level = self.noise / 255
        self._found = self._level
        if settings.noise and self.model.takes_noise and self.model.noise_estimator is not None:
            self._found = measure_noise(picture, self.model.noise_estimator) / 255
        self._filler_level = None
        if self.model.needs_colour_noise and picture.colours == 1 and settings.task == "denoise":
            self._filler_level = (measure_noise(picture) if self.noise is None else self.noise) / 255
        network = self.model.network
        # Half precision errs by a fraction of one step in 255, which deeper pictures would keep.
        is_shallow = picture.pixels.itemsize == 1
        self._runner = Runner(network, choose_device(settings.device), notify, is_shallow)
        self._whole = Rect(0, 0, picture.height, picture.width)
        self.area = self._whole.enlarged(settings.enlargement)
        self.tiles, self._threads = self._runner.plan(self.area, cores)
        self.removed_type = np.dtype(np.float16 if is_shallow else np.float32)
        """Precise enough for the picture, and small, since the window keeps it for every pixel."""

    @property
    def device(self) -> str:
        return self._runner.device.type

    def base(self, area: Rect) -> Pixels:
        return base_pixels(self.picture, area, self.settings.enlargement)

    def removed(self, tile: Rect) -> Pixels:
        """What the model takes out of `tile` at full strength, as H×W×C light."""
        if self._scale != self.settings.enlargement:
            residual = self._shrunk_residual(tile)
        elif self._level > _SMOOTH_ABOVE * self._found:
            residual = self._smoothing_residual(tile)
        else:
            residual = self._residual(tile)
        removed = torch.from_numpy(residual).permute(1, 2, 0)
        if self._level < _FADE_BELOW * self._found:
            removed = removed * (self._level / (_FADE_BELOW * self._found))
        dtype = getattr(torch, self.removed_type.name)
        return removed.to(dtype, memory_format=torch.contiguous_format).numpy()

    def each_tile(self, work: Callable[[Rect], None], tiles: Iterable[Rect]) -> Job[None]:
        """Do `work` on `tiles`, which are `self.tiles` in any order, on all cores."""
        try:
            with closing(in_parallel(work, tiles, self._threads)) as results:
                for count, _ in enumerate(results, 1):
                    yield count / len(self.tiles)
        finally:
            buffers.release()

    def run(
        self, strengths: tuple[float, float], known: Mapping[Rect, Pixels] | None = None
    ) -> Job[Restored]:
        """Yield the part done after each tile. `known` holds tiles that need not be `removed` again."""
        source = self.picture.pixels
        pixels = np.empty((self.area.height, self.area.width, source.shape[2]), source.dtype)

        def finish_tile(tile: Rect) -> None:
            removed = known[tile] if known and tile in known else self.removed(tile)
            pixels[tile.slices] = blend(self.picture, self.base(tile), removed, strengths)

        yield from self.each_tile(finish_tile, self.tiles)
        return Restored(replace(self.picture, pixels=pixels), self._describe(strengths))

    def _residual(self, tile: Rect) -> Planes:
        """For a `tile` of the picture at the scale that the network works at."""
        network = self.model.network
        read = tile.grown(network.margin) & self._whole.enlarged(self._scale)
        pixels = network_input(self.picture, read, self._scale)
        keep = tile.inside(read)
        return residual_of(
            self.picture.light(pixels),
            network.channels,
            self.settings.task,
            lambda damaged: self._runner.residual(damaged, keep, self._level),
            None if self._filler_level is None else colour_noise(read, self._filler_level),
        )

    def _shrunk_residual(self, tile: Rect) -> Planes:
        """For a `tile` of a result that is smaller than what the network works on."""
        enlargement, alignment = self.settings.enlargement, self.model.network.alignment
        step = alignment // math.gcd(alignment, self._scale)
        source = tile.shrunk(enlargement).grown(1).shrunk(step).enlarged(step) & self._whole
        wanted = source.enlarged(enlargement)
        residual = resize(self._residual(source.enlarged(self._scale)), wanted.height, wanted.width)
        return residual[:, *tile.inside(wanted).slices]

    def _smoothing_residual(self, tile: Rect) -> Planes:
        alignment = self.model.network.alignment
        read = tile.grown(REACH).shrunk(alignment).enlarged(alignment) & self.area
        residual = self._residual(read)
        light = self.picture.light(network_input(self.picture, read, self._scale))
        residual = residual + faint_detail(light, residual, self._level, _SMOOTH_ABOVE * self._found)
        return residual[:, *tile.inside(read).slices]

    def _noise_level(self, estimator: NoiseEstimator | None) -> float:
        if self.settings.noise is not None:
            return float(self.settings.noise)
        return measure_noise(self.picture, estimator)

    def _describe(self, strengths: tuple[float, float]) -> str:
        settings = self.settings
        facts = [settings.task, f"model {self.model.name}"]
        if settings.enlargement > 1:
            facts.append(f"scale {settings.enlargement}")
        if self.noise is not None:
            facts.append(f"noise level {self.noise:g}" + (" (auto)" if settings.noise is None else ""))
        facts.append(f"strength {strengths[0]:g}")
        if strengths[0] != strengths[1]:
            facts.append(f"colour strength {strengths[1]:g}")
        return ", ".join(facts)
