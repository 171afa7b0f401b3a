"""From a user's `Request` to a run of the trainer, and from that run to a model and a verdict."""

import copy
from dataclasses import dataclass

import numpy as np

from grainless.backends.devices import choose_device
from grainless.backends.threads import core_count
from grainless.core.errors import GrainlessError
from grainless.core.jobs import Job, Notify, finish
from grainless.core.picture import Picture
from grainless.core.planes import Pixels, to_planes
from grainless.core.settings import SCALES, Settings
from grainless.core.steps import Step
from grainless.damage.mixes import MIXES, Mix, gaussian_mix, upscaling_mix
from grainless.models.file import save_model
from grainless.models.loading import load_model
from grainless.models.model import Model
from grainless.networks import build_network
from grainless.pipeline.restoration import Restoration
from grainless.scoring.folders import files_in, match_pairs
from grainless.training import folders, samples
from grainless.training.plan import Plan
from grainless.training.request import PATCH_STEP, UNTRAINED, Request
from grainless.training.trainer import Data, Training
from grainless.training.validation import hold_back

_MOST_CORRELATION = 0.15
_VERDICTS = (  # by the least gain, in dB
    (2, "much better than"),
    (0.5, "better than"),
    (0.1, "slightly better than"),
    (0, "about the same as"),
)


@dataclass(frozen=True)
class FineTuning:
    request: Request
    base: Model
    training: Training | None
    """None if the images cannot teach anything."""

    def save(self) -> str:
        """Write the best model so far, and say plainly how it compares with the base."""
        training, name = self.training, self.request.base_name
        save_model(training.best_model() if training else self.base, self.request.output)
        if training is None:
            return (
                "The noise in these images is spread over neighbouring pixels, as in a camera's JPEGs, "
                f"or is too faint, so they cannot teach a model alone. The weights of {name} were saved "
                "unchanged. Clean images, or pairs, will work."
            )
        before, after = training.base_score, training.best_score
        if training.is_finished:
            self.request.checkpoint.unlink(missing_ok=True)
        if after <= before:
            return (
                f"The new model is no better than {name} on the images held back from training, "
                f"so the weights of {name} were saved unchanged."
            )
        if training.self_supervised:
            fall = 100 * (1 - 10 ** ((before - after) / 10))
            return (
                f"The new model is probably better than {name}; with no clean images, only your eyes can "
                f"tell. The held-back self-supervised loss is {fall:.2g}% lower."
            )
        before, after = round(before, 2), round(after, 2)  # so that the three figures add up
        verdict = next(words for least, words in _VERDICTS if after - before >= least)
        return (
            f"The new model is {verdict} {name} on your images. "
            f"Held-back PSNR rose by {after - before:.2f} dB, from {before:.2f} to {after:.2f}."
        )


def prepare(request: Request, notify: Notify) -> Job[FineTuning]:
    """Read the images. Those that cannot be used are named through `notify`."""
    core_count()
    device, base = choose_device(request.device), _base(request)
    if request.noisy and request.clean:
        items = match_pairs(request.noisy, request.clean, notify)
    else:
        folder = request.noisy or request.clean
        assert folder
        items = [(file,) for file in files_in(folder)]
    groups = yield from folders.read_items(items, notify)
    pictures, held_back = hold_back(groups)
    shortest = min(min(picture.shape[:2]) for picture in pictures + held_back)
    patch = min(request.patch, shortest // PATCH_STEP * PATCH_STEP)

    self_supervised = request.clean is None
    if self_supervised:
        if shortest < 48:
            raise GrainlessError(
                "The images are too small. With no clean ones, give some over 144 pixels a side."
            )
        if _neighbour_correlation(pictures) > _MOST_CORRELATION:
            return FineTuning(request, base, None)
        patch = min(patch, shortest // 2 // PATCH_STEP * PATCH_STEP)
        sources, kind = map(samples.neighbouring, (pictures, held_back)), "noisy images"
    elif request.noisy:
        sources, kind = map(samples.pairing, (pictures, held_back)), "pairs"
    else:
        sources = map(samples.damaging, (pictures, held_back), [_mix(request, base)] * 2)
        kind = f"clean images, with {request.damage} damage"
        if request.damage == "gaussian":
            kind += " of σ {:g}–{:g}".format(*request.sigma)
    if len(groups) == 1:
        kind = kind.replace("images", "image").replace("pairs", "pair")
    training, checking = sources
    data = Data(training, checking, f"{len(groups)} {kind}", samples.fingerprint(pictures), self_supervised)

    crops = 1 if base.noise_estimator is None else min(4, request.batch)
    usual_rate = 2e-3 if request.base in UNTRAINED else 1e-3 if request.noisy and request.clean else 2e-4
    plan = Plan(
        minutes=request.minutes,
        learning_rate=request.learning_rate or usual_rate,
        batch=request.batch // crops,
        crops=crops,
        patch=patch,
        live_norm=0.5 if request.base in UNTRAINED else 0,
        learns="network" if self_supervised else "all",
    )
    return FineTuning(request, base, Training(base, data, plan, device, request.checkpoint, notify))


def _base(request: Request) -> Model:
    name, tasks = request.base_name, [request.task]
    if name in UNTRAINED:
        base = Model(build_network(**UNTRAINED[name]), tasks, name=name)
    else:
        found = load_model(name)
        if not found.record.can_be_tuned:
            kind = "a model for RAW sensors" if found.record.raw_only else "not one of Grainless's networks"
            raise GrainlessError(f"{name} is {kind}, and cannot be fine-tuned. Start from another model.")
        if request.noisy and request.clean:  # pairs do not say what their damage is
            tasks = [task for task in found.tasks if task != "upscale"] or tasks
        base = copy.deepcopy(found)
        base.tasks = tuple(tasks)
        if not found.takes_noise:  # a deblocker's estimator reads another thing: the noise under JPEG damage
            base.noise_estimator = None
    if not base.takes_noise:
        return Model(base.network, tasks, None, base.name, base.training_record)
    if base.noise_estimator is None:
        base.noise_estimator = copy.deepcopy(load_model(Step.DENOISE.default_model).noise_estimator)
    return base


def _mix(request: Request, base: Model) -> Mix:
    if request.damage == "gaussian":
        return gaussian_mix(*request.sigma)
    if request.damage == "shrink":
        return upscaling_mix({base.network.working_scale(scale) for scale in SCALES})
    return MIXES[{"camera": "camera", "jpeg": "deblock", "blur": "sharpen"}[request.damage]]


def _neighbour_correlation(pictures: list[Pixels]) -> float:
    """How alike the noise of neighbouring pixels is, judged by what the default model removes.

    A pixel can only stand in for its neighbour's clean value if their noise is independent.
    """
    found = []
    for pixels in pictures[:: -(-len(pictures) // 12)]:
        noisy = to_planes(pixels[:384, :384]).transpose(1, 2, 0)
        job = Restoration(Picture.from_array(noisy), Settings(device="cpu").only(Step.DENOISE), print).run()
        noise = noisy - finish(job).picture.pixels
        if noise.std() > 0.5 / 255:
            noise -= noise.mean()
            found.append(
                max((noise[1:] * noise[:-1]).mean(), (noise[:, 1:] * noise[:, :-1]).mean()) / noise.var()
            )
    return float(np.median(found)) if found else 1.0
