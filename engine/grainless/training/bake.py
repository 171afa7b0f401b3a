"""Runs a bundled model's recipe: `python -m grainless.training.bake NAME --data FOLDER`."""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from grainless.damage.mixes import MIXES
from grainless.devices import CPU, choose_device
from grainless.errors import GrainlessError
from grainless.jobs import Notify
from grainless.models.file import read_model, save_model
from grainless.models.loading import load_model
from grainless.models.model import Model
from grainless.networks import NoiseMeter
from grainless.photos.formats import photos_in
from grainless.settings import DEVICES
from grainless.training.holding import hold_back
from grainless.training.recipes import RECIPES, Recipe
from grainless.training.request import checkpoint_for
from grainless.training.revival import revive
from grainless.training.samples import Layout, damaging, draw_batch, fingerprint
from grainless.training.trainer import Data, Training

_HOLD_BACK_EVERY = 40


def bake(name: str, recipe: Recipe, images: Path, work: Path, device: torch.device, notify: Notify) -> Path:
    """Run the stages that `work` holds no result of yet, and return the finished model's file."""
    # Pillow alone reads them, so that a machine lent for training needs no other image library.
    groups = [[np.array(Image.open(file).convert("RGB"))] for file in photos_in(images)]
    if not groups:
        raise GrainlessError(f"There are no images in {images}.")
    pictures, held_back = hold_back(groups, _HOLD_BACK_EVERY)

    def data_for(mix: str) -> Data:
        sources = damaging(pictures, MIXES[mix]), damaging(held_back, MIXES[mix])
        return Data(*sources, f"{len(groups)} clean images, with {mix} damage", fingerprint(pictures))

    torch.manual_seed(0)
    if isinstance(recipe.start, str):
        start = copy.deepcopy(load_model(recipe.start))
        model = Model(start.network, [recipe.task], None, start.name, start.training_record)
    else:
        model = Model(recipe.start(), [recipe.task])
    for number, (mix, plan) in enumerate(recipe.stages, 1):
        result = work / f"{name}.{number}.safetensors"
        if not result.exists():
            torch.manual_seed(0)
            if plan.learns == "meter":
                model.meter = model.meter or NoiseMeter()
            elif model.training_record:
                layout, rng = Layout(2, model.network.channels, 96), np.random.default_rng(0)
                revive(model, draw_batch(data_for(mix).training, 64, layout, rng, CPU))
            training = Training(model, data_for(mix), plan, device, checkpoint_for(result))
            for progress in training.run():
                if progress.score is not None:
                    notify(f"{name} stage {number}: step {progress.step}, {progress.score:.3f} dB held back")
            save_model(training.best_model(), result)
        model = read_model(result)
    finished = work / f"{name}.safetensors"
    save_model(model, finished, compact=True)
    return finished


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--data", type=Path, required=True, help="the folder of clean images")
    parser.add_argument("--work", type=Path, default=Path("runs"), help="for checkpoints and the result")
    parser.add_argument("--device", choices=DEVICES, default="auto")
    given = parser.parse_args()
    device = choose_device(given.device)
    print(
        bake(
            given.name,
            RECIPES[given.name],
            given.data,
            given.work,
            device,
            lambda line: print(line, flush=True),
        )
    )


if __name__ == "__main__":
    main()
