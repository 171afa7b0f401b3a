"""Scoring a model on a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify, finish
from grainless.core.picture import Picture
from grainless.core.planes import Planes, luma, to_planes
from grainless.core.resampling import resize
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.models.catalog import SPECIALISTS
from grainless.models.loading import load_model
from grainless.pipeline.plan import model_name
from grainless.pipeline.restoration import Restoration
from grainless.scoring.folders import files_in, match_pairs, read_item
from grainless.scoring.metrics import psnr, ssim
from grainless.scoring.protocol import Trial, damage, rounded, studio_luma


@dataclass(frozen=True)
class Score:
    name: str
    psnr_before: float
    ssim_before: float
    psnr: float
    ssim: float


def evaluate(
    clean: Path, source: Path | float | str, settings: Settings, notify: Notify, grey: bool = False
) -> Iterator[Score]:
    """`source` is the folder of damaged pictures, or how much damage to do for the one step that is on."""
    (step,) = settings.possible_steps
    items = (
        match_pairs(source, clean, notify) if isinstance(source, Path) else [(f,) for f in files_in(clean)]
    )
    name = model_name(settings, step)
    grey_model = name == SPECIALISTS or load_model(name).network.channels == 1
    for seed, item in enumerate(items):
        try:
            pixels = read_item(item)[0]
        except GrainlessError as error:
            notify(f"{error} It is left out.")
            continue
        planes = to_planes(pixels)
        if isinstance(source, Path):
            trial = Trial(*(luma(half) if grey else half for half in np.split(planes, 2)))
        else:
            if step is Step.DEBLOCK or (step is Step.UPSCALE and grey_model):
                planes = rounded(studio_luma(planes))
            trial = damage(rounded(luma(planes)) if grey else planes, step, source, seed)
        yield _score(str(item[-1].relative_to(clean)), trial, settings, notify, pixels.itemsize == 1)


def _score(name: str, trial: Trial, settings: Settings, notify: Notify, in_8_bits: bool) -> Score:
    restoration = Restoration(Picture.from_array(trial.damaged.transpose(1, 2, 0)), settings, notify)
    restored = to_planes(finish(restoration.run()).picture.pixels)
    before = resize(trial.damaged, *trial.clean.shape[1:])
    if in_8_bits:
        before, restored = rounded(before), rounded(restored)

    def scored(planes: Planes) -> Planes:
        border = settings.enlargement
        return planes if border == 1 else studio_luma(planes)[:, border:-border, border:-border]

    clean = scored(trial.clean)
    return Score(
        name, *(metric(scored(planes), clean) for planes in (before, restored) for metric in (psnr, ssim))
    )
