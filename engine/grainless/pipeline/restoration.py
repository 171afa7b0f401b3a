"""Restoring one picture, for the view and for the export alike."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from grainless.backends.devices import choose_device
from grainless.backends.threads import core_count
from grainless.core.jobs import Job, Notify, without_repeats
from grainless.core.masks import NO_MASKS, GreyMask, Masks
from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.core.settings import Settings, check_size
from grainless.core.steps import Step
from grainless.core.tiles import Rect
from grainless.pipeline.automatic import Assessment
from grainless.pipeline.changes import Changes
from grainless.pipeline.description import describe
from grainless.pipeline.layers import Layer, Levels, Stack
from grainless.pipeline.plan import result_of, stage_for
from grainless.pipeline.tiling import export_tiles, fill_tiles


@dataclass(frozen=True)
class Restored:
    picture: Picture
    description: str
    """The steps, their models and their settings, for the user and for the saved file."""


class Restoration:
    """One picture under one `Settings`.

    Building it loads models and measures the picture, so keep that off the window's thread. Any thread
    may then use it. Areas are in the result, shrunk `factor` times.

    It takes over the tiles of an `earlier` one, for each step that is the same. A RAW picture is
    developed after it is denoised, unless `develop` is false.
    """

    def __init__(
        self,
        picture: Picture,
        settings: Settings,
        notify: Notify,
        masks: Masks = NO_MASKS,
        earlier: "Restoration | None" = None,
        develop: bool = True,
    ) -> None:
        core_count()
        check_size(picture.area.area, settings.enlargement)
        self.masks: Masks = {
            step: mask.fitted_to(picture) if isinstance(mask, GreyMask) else mask
            for step, mask in masks.items()
        }
        self.picture, self.settings = picture, settings
        self.enlargement = settings.enlargement
        self.area = picture.area.enlarged(self.enlargement)
        if earlier and earlier.picture is not picture:
            earlier = None
        self._assessment: Assessment = earlier._assessment if earlier else Assessment(picture)
        self.result = result_of(picture, settings, develop)
        """The type and the scale of what `render` gives."""
        self._shares = {step: share for step in Step if (share := self._assessment.share_of(step, settings))}
        notify = without_repeats(notify)
        self._stages = {
            step: stage_for(step, self._assessment, self.result, settings, notify) for step in self._shares
        }
        self._layers: tuple[Layer, ...] = self._layers_from(earlier._layers if earlier else ())

    def adjusted(self, settings: Settings, masks: Masks = NO_MASKS) -> "Restoration | None":
        """At once, this one with other strengths, masks or grain. None if `settings` changes more."""
        if _without_blending(settings) != _without_blending(self.settings):
            return None
        adjusted = copy.copy(self)
        adjusted.settings, adjusted.masks = settings, masks
        adjusted._layers = adjusted._layers_from(self._layers)
        return adjusted

    @property
    def steps(self) -> list[Step]:
        """Those that run."""
        return list(self._stages)

    @property
    def noise(self) -> float | None:
        """The level that is removed. None if no denoiser runs, or it takes no level."""
        stage = self._stages.get(Step.DENOISE)
        return stage.noise if stage else None

    @property
    def found_noise(self) -> float | None:
        """The level that was measured, if one was."""
        stage = self._stages.get(Step.DENOISE)
        return stage.found_noise if stage else None

    @property
    def deblocking(self) -> float:
        """The share of the deblocking strength that is applied, which only Auto sets between 0 and 1."""
        return self._shares.get(Step.DEBLOCK, 0.0)

    @property
    def description(self) -> str:
        return describe(self._layers, self.settings, self._assessment.is_halftone)

    @property
    def device(self) -> str:
        devices = [stage.runner.device for stage in self._stages.values()]
        return (devices[-1] if devices else choose_device(self.settings.device)).type

    @property
    def nbytes(self) -> int:
        return sum(layer.changes.nbytes for layer in self._layers)

    @property
    def is_complete(self) -> bool:
        return all(len(layer.changes.done) == len(layer.stage.grid.tiles) for layer in self._layers)

    def seconds(self) -> float:
        """About how long the whole picture takes. The first call runs each network briefly."""
        return sum(stage.seconds() for stage in self._stages.values())

    def fill(self, in_view: Callable[[], Rect]) -> Job[None]:
        """Restore and keep every tile. `in_view` gives the part of the original that should come first."""
        return fill_tiles(self._stack(grain=0), in_view)

    def is_ready(self, area: Rect, factor: int = 1) -> bool:
        """Whether every step has something to show in all of `area`, if only from earlier strengths."""
        return all(layer.changes.latest(tile) for layer, tile in self._stack(grain=0).under(area, factor))

    def revision(self, area: Rect, factor: int = 1) -> int:
        """Rises when a tile under `area` arrives."""
        return sum(tile in layer.changes.done for layer, tile in self._stack(grain=0).under(area, factor))

    def render(self, area: Rect, factor: int = 1, levels: Levels | None = None) -> Pixels:
        """With the tiles that `fill` has made so far. A shrunk view needs the original's `levels`."""
        return self._stack(self._grain()).render(area, factor, levels or {})

    def removed(self, area: Rect, factor: int = 1, levels: Levels | None = None) -> Pixels:
        """The light that the steps take out of `area`, at their strengths and under their masks."""
        return self._stack(grain=0).removed(area, factor, levels or {})

    def run(self) -> Job[Restored]:
        """The whole result. Tiles that `fill` has made are used, and no others are kept."""
        pixels = yield from export_tiles(self._stack(self._grain()))
        return Restored(replace(self.result, pixels=pixels, quantisation=()), self.description)

    def _stack(self, grain: float) -> Stack:
        return Stack(self.picture, self.result, self._layers, grain)

    def _grain(self) -> float:
        if not self.settings.grain or Step.DENOISE not in self._stages or self.result.sensor:
            return 0
        noise = self._assessment.noise(self.settings) if self.noise is None else self.noise
        return self.settings.grain * noise / 255 * min(1, self.settings[Step.DENOISE].strength)

    def _layers_from(self, earlier: Iterable[Layer]) -> tuple[Layer, ...]:
        kept = {layer.stage.key: layer.changes for layer in earlier}
        layers: list[Layer] = []
        for step, stage in self._stages.items():
            source = tuple(
                (layer.stage.key, layer.strengths, layer.mask if step.enlarges else None) for layer in layers
            )
            changes = kept.get(stage.key) or Changes(stage.grid, source)
            brightness, colour = self.settings[step].strengths
            strengths = brightness * self._shares[step], colour * self._shares[step]
            mask = None if step.enlarges else self.masks.get(step)
            layers.append(Layer(stage, changes.for_source(source), strengths, mask))
        return tuple(layers)


def _without_blending(settings: Settings) -> Settings:
    steps = tuple(replace(chosen, strength=1, colour_strength=None) for chosen in settings.steps)
    return replace(settings, steps=steps, grain=0)
