"""How each bundled model is made. `python tools/train_recipe.py` runs these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from grainless.networks import DnCNN, MultiScale, Network
from grainless.networks.raw import RawNetwork
from grainless.training.plan import LevelError, Plan
from widening import coloured


@dataclass(frozen=True)
class Recipe:
    tasks: tuple[str, ...]
    start: Callable[[], Network] | str
    """An untrained network, or the recipe whose network this one starts from."""
    stages: list[tuple[str, Plan]]
    """Each names its mix of damage."""
    grow: Callable[[Any], Network] | None = None
    """Turns the other recipe's network into this one's shape."""
    noise_estimator: str | None = None
    """The recipe whose noise estimator the finished model gets."""
    bundled: bool = True
    """If not, it is only a step towards others."""


_DENOISE = ("denoise",)
_tied = partial(Plan, symmetric=True)
_paper = partial(_tied, batch=8, crops=1, patch=40, loss="root")
_white = partial(_tied, batch=8, crops=3, level_error=LevelError(0.05, 0, 0.025))
_small = partial(_tied, learning_rate=1.5e-3, batch=20, crops=1, loss="root")


def _for_sensors(network: MultiScale) -> RawNetwork:
    """The same function, until it learns to read the planes that say which colour each pixel measured."""
    raw, weights = RawNetwork(), network.state_dict()
    head = torch.zeros_like(raw.head.weight)
    head[:, : network.head.in_channels] = weights["head.weight"]
    raw.load_state_dict(weights | {"head.weight": head})
    return raw


RECIPES = {
    "pretraining": Recipe(
        _DENOISE,
        MultiScale,
        [
            (
                "white",
                _tied(steps=3500, learning_rate=1.6e-3, batch=8, crops=2, level_error=LevelError(0.05, 0, 0)),
            )
        ],
        bundled=False,
    ),
    "noise-estimator": Recipe(
        _DENOISE,
        MultiScale,
        [
            (
                "noise estimator",
                Plan(steps=24000, learning_rate=1.5e-3, batch=16, crops=6, learns="noise_estimator"),
            )
        ],
        bundled=False,
    ),
    "noise-under-jpeg": Recipe(
        _DENOISE,
        "noise-estimator",
        [("noise under JPEG", Plan(steps=6000, learning_rate=1.5e-3, batch=20, learns="noise_estimator"))],
        bundled=False,
    ),
    "photo": Recipe(
        _DENOISE,
        "pretraining",
        [
            ("photo", _tied(steps=60000, learning_rate=1.2e-3, batch=14, crops=1, patch=80, seed=1)),
            ("photo", _tied(steps=10000, learning_rate=4e-4, batch=8, crops=1, patch=128, seed=2)),
        ],
        noise_estimator="noise-estimator",
    ),
    "raw": Recipe(
        _DENOISE,
        "pretraining",
        [
            ("raw", _tied(steps=9700, learning_rate=1.4e-3, batch=10, crops=2)),
            ("raw", _tied(steps=9700, batch=10, crops=2, seed=1)),
        ],
        grow=_for_sensors,
    ),
    "sharpen": Recipe(
        ("sharpen",),
        "pretraining",
        [
            ("sharpen", _small(steps=30000, learning_rate=1.2e-3, batch=14, patch=80, overshoot=3, seed=1)),
            ("sharpen", _small(steps=11000, learning_rate=7e-4, batch=12, patch=96, overshoot=3, seed=2)),
        ],
    ),
    "gaussian": Recipe(
        _DENOISE,
        "pretraining",
        [
            ("white", _white(steps=38000, seed=1)),
            ("white", _white(steps=37500, learning_rate=6e-4, crops=2, patch=80, seed=2)),
        ],
        noise_estimator="noise-estimator",
    ),
    "deblock": Recipe(
        ("deblock",),
        "pretraining",
        [
            ("deblock", _small(steps=13000)),
            ("deblock", _small(steps=10000, learning_rate=7e-4, seed=1)),
            ("deblock", _small(steps=17000, learning_rate=6e-4, seed=2)),
        ],
        noise_estimator="noise-under-jpeg",
    ),
    "upscale": Recipe(
        ("upscale",),
        "pretraining",
        [("×2 and ×4", _small(steps=13000)), ("×2 and ×4", _small(steps=14000, learning_rate=7e-4, seed=1))],
    ),
    "dncnn-s25": Recipe(
        _DENOISE, DnCNN, [("σ 25", _paper(steps=16000, learning_rate=1.8e-3, live_norm=0.05))]
    ),
    "dncnn-s15": Recipe(_DENOISE, "dncnn-s25", [("σ 15", _paper(steps=3000, learning_rate=4e-4, seed=1))]),
    "dncnn-s50": Recipe(
        _DENOISE, "dncnn-s25", [("σ 50", _paper(steps=3500, learning_rate=5e-4, patch=48, seed=1))]
    ),
    "dncnn-b": Recipe(
        _DENOISE,
        partial(DnCNN, depth=20),
        [("σ 0–55", _paper(steps=16000, learning_rate=1.8e-3, live_norm=0.05))],
    ),
    "cdncnn-b": Recipe(
        _DENOISE, "dncnn-b", [("σ 0–55", _paper(steps=14000, learning_rate=1e-3, seed=1))], grow=coloured
    ),
    "dncnn-3": Recipe(
        ("denoise", "deblock", "upscale"),
        "dncnn-b",
        [("threefold", _paper(steps=18000, learning_rate=1e-3, seed=1))],
    ),
}
