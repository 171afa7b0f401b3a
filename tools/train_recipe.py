"""Runs a bundled model's recipe: `python tools/train_recipe.py NAME --data FOLDER`."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from dead_units import revive
from gpu.learner import GraphLearner
from grainless.backends.devices import CPU, choose_device
from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify
from grainless.core.settings import DEVICES
from grainless.damage.mixes import MIXES
from grainless.files.folders import photos_in
from grainless.models.file import read_model, save_model
from grainless.models.model import Model
from grainless.networks import NoiseEstimator
from grainless.training.request import checkpoint_for
from grainless.training.samples import Layout, compressing, damaging, draw_batch, fingerprint
from grainless.training.shots import shooting
from grainless.training.step import Learner
from grainless.training.symmetry import TURNS
from grainless.training.trainer import Data, Training
from grainless.training.validation import hold_back
from recipes import RECIPES, Recipe

_HOLD_BACK_EVERY = 40


def train_recipe(
    name: str,
    recipe: Recipe,
    images: Path,
    work: Path,
    device: torch.device,
    notify: Notify,
    base: Path | None = None,
) -> Path:
    """Run the stages that `work` holds no result of yet, and return the finished model's file.

    So too for the recipes that this one draws on. With `base`, they go on from that model's weights.
    """

    def trained(other: str) -> Model:
        return read_model(train_recipe(other, RECIPES[other], images, work, device, notify, base))

    def first() -> Model:
        if base:
            return read_model(base)
        if not isinstance(recipe.start, str):
            torch.manual_seed(0)
            return Model(recipe.start(), recipe.tasks)
        start = trained(recipe.start)
        network = recipe.grow(start.network) if recipe.grow else start.network
        return Model(network, recipe.tasks, start.noise_estimator, recipe.start, start.training_record)

    results = [work / f"{name}.{number}.safetensors" for number in range(1, len(recipe.stages) + 1)]
    for index, (mix, plan) in enumerate(recipe.stages):
        if results[index].exists():
            continue
        model, data = read_model(results[index - 1]) if index else first(), _data(images, mix)
        torch.manual_seed(0)
        if plan.learns == "noise_estimator":
            model.noise_estimator = model.noise_estimator or NoiseEstimator()
        elif model.training_record:
            model.noise_estimator = None
            layout, rng = Layout(2, model.network.channels, 96), np.random.default_rng(0)
            revive(model, draw_batch(data.training, 64, layout, rng, CPU), TURNS if plan.symmetric else 1)
        checkpoint = checkpoint_for(results[index])
        learner = GraphLearner if device.type == "cuda" else Learner
        training = Training(model, data, replace(plan, keeps="last"), device, checkpoint, notify, learner)
        for progress in training.run():
            if progress.score is not None:
                notify(f"{name} stage {index + 1}: step {progress.step}, {progress.score:.3f} dB held back")
        save_model(training.best_model(), results[index])
    finished, model = work / f"{name}.safetensors", read_model(results[-1])
    if recipe.noise_estimator:
        source = trained(recipe.noise_estimator)
        model.noise_estimator = source.noise_estimator
        model.training_record = (
            *model.training_record[:-1],
            source.training_record[-1],
            model.training_record[-1],
        )
    save_model(model, finished, compact=True)
    return finished


def _data(images: Path, mix: str) -> Data:
    # Pillow alone reads them, so that a machine lent for training needs no other image library.
    groups = [[np.array(Image.open(file).convert("RGB"))] for file in photos_in(images)]
    if not groups:
        raise GrainlessError(f"There are no images in {images}.")
    pictures, held_back = hold_back(groups, _HOLD_BACK_EVERY)
    sources = damaging(pictures, MIXES[mix]), damaging(held_back, MIXES[mix])
    if mix == "raw":
        sources = shooting(sources[0]), shooting(sources[1])
    elif mix == "noise under JPEG":
        sources = compressing(sources[0]), compressing(sources[1])
    return Data(*sources, f"{len(groups)} clean images, with {mix} damage", fingerprint(pictures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--data", type=Path, required=True, help="the folder of clean images")
    parser.add_argument("--work", type=Path, default=Path("runs"), help="for checkpoints and the result")
    parser.add_argument(
        "--from", dest="base", type=Path, help="a model to go on from, not the recipe's start"
    )
    parser.add_argument("--device", choices=DEVICES, default="auto")
    given = parser.parse_args()
    device = choose_device(given.device)
    print(
        train_recipe(
            given.name,
            RECIPES[given.name],
            given.data,
            given.work,
            device,
            partial(print, flush=True),
            given.base,
        )
    )


if __name__ == "__main__":
    main()
