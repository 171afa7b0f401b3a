"""What the inspector works out. These take a while, so run them off the window's thread."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from grainless.core.errors import GrainlessError
from grainless.core.jobs import Job
from grainless.core.picture import Picture
from grainless.core.planes import Planes, luma, to_planes
from grainless.core.steps import Step
from grainless.core.tiles import split
from grainless.files.photo import Metadata, Page, Photo
from grainless_app.state.previews import Result

_PATCH = 96
_PATCHES = 32
_BINS = 61


def histogram(result: Result) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of what was removed: bin centres on the 0–255 scale, and each channel's share of pixels in each bin."""
    patches = split(result.restoration.area, _PATCH)
    chosen = np.random.default_rng(0).permutation(len(patches))[:_PATCHES]
    removed = (result.restoration.removed(patches[index]) for index in chosen)
    values = 255 * np.concatenate([patch.reshape(-1, patch.shape[2]) for patch in removed])
    reach = max(1.0, 4 * float(values.std()))
    edges = np.linspace(-reach, reach, _BINS + 1)
    counts = np.array([np.histogram(channel, edges)[0] for channel in values.T])
    return (edges[1:] + edges[:-1]) / 2, counts / len(values)


def _light(picture: Picture) -> Planes:
    return (
        to_planes(picture.sensor.develop(picture.pixels))
        if picture.sensor
        else picture.light(picture.pixels)[:3]
    )


def compare(result: Result, reference: Picture) -> Job[str]:
    """PSNR and SSIM against `reference`, before and after, in words."""
    from grainless.core.resampling import resize
    from grainless.scoring.metrics import psnr, ssim

    area = result.restoration.area
    if (reference.height, reference.width) != (area.height, area.width):
        raise GrainlessError(
            f"The reference is {reference.width} × {reference.height}, "
            f"and the result {area.width} × {area.height}."
        )
    restored = yield from result.restoration.run()
    clean, before, after = _light(reference), _light(result.restoration.picture), _light(restored.picture)
    if len(clean) != len(before):
        clean, before, after = luma(clean), luma(before), luma(after)
    lines = []
    for name, planes in (("Before", resize(before, area.height, area.width)), ("After", after)):
        planes = planes.clip(0, 1)
        lines.append(f"{name}: {psnr(planes, clean):.2f} dB, SSIM {ssim(planes, clean):.4f}")
        yield 1.0
    return "\n".join(lines)


def damaged_copy(page: Page, step: Step, amount: float) -> tuple[Photo, Picture]:
    """`page` damaged as the paper does it, and the clean picture to score against."""
    from grainless.scoring.protocol import damage

    trial = damage(_light(page.picture), step, amount)
    damaged, clean = (Picture(planes.transpose(1, 2, 0), white=1) for planes in (trial.damaged, trial.clean))
    metadata = Metadata(icc=None if page.picture.is_cmyk else page.metadata.icc)
    return Photo((replace(page, picture=damaged, bits=8, metadata=metadata),), "png"), clean
