"""How each bundled model is made. `python -m grainless.training.bake` runs these."""

from collections.abc import Callable
from dataclasses import dataclass

from grainless.networks import MultiScale, Network
from grainless.training.plan import Plan


@dataclass(frozen=True)
class Recipe:
    task: str
    mix: str
    start: Callable[[], Network] | str
    """An untrained network, or the recipe whose weights this one starts from."""
    stages: tuple[Plan, ...]


RECIPES = {
    "photo": Recipe(
        "denoise",
        "photo",
        MultiScale,
        (Plan(minutes=140, learning_rate=1.6e-3, batch=8, final_patch=96),),
    ),
    "deblock": Recipe(
        "deblock",
        "deblock",
        MultiScale,
        (Plan(steps=13000, learning_rate=2e-3, batch=24, crops=1, final_patch=96),),
    ),
    "upscale": Recipe(
        "upscale",
        "upscale",
        "deblock",
        (Plan(steps=12000, learning_rate=2e-3, batch=20, crops=1, patch=72, final_patch=96),),
    ),
}
