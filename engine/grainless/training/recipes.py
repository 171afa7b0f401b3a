"""How each bundled model is made. `python -m grainless.training.bake` runs these."""

from collections.abc import Callable
from dataclasses import dataclass

from grainless.networks import MultiScale, Network
from grainless.training.plan import Plan


@dataclass(frozen=True)
class Recipe:
    task: str
    start: Callable[[], Network] | str
    """An untrained network, or the recipe whose weights this one starts from."""
    stages: list[tuple[str, Plan]]
    """Each names its mix of damage."""


RECIPES = {
    "photo": Recipe(
        "denoise",
        MultiScale,
        [
            ("photo", Plan(steps=20100, learning_rate=1.6e-3, batch=8)),
            ("photo", Plan(steps=20900, learning_rate=6e-4, batch=8, final_patch=96, seed=1)),
            ("meter", Plan(steps=6000, learning_rate=3e-3, batch=16, crops=8, learns="meter")),
            ("meter", Plan(steps=5000, learning_rate=1.5e-3, batch=16, crops=8, learns="meter", seed=1)),
        ],
    ),
    "deblock": Recipe(
        "deblock",
        MultiScale,
        [
            ("deblock", Plan(steps=13000, learning_rate=2e-3, batch=24, crops=1, final_patch=96)),
        ],
    ),
    "upscale": Recipe(
        "upscale",
        "deblock",
        [
            ("upscale", Plan(steps=13000, learning_rate=9e-4, batch=20, crops=1, patch=72, final_patch=96)),
        ],
    ),
}
