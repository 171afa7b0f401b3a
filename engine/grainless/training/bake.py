"""Runs a bundled model's recipe: `python -m grainless.training.bake NAME --data FOLDER`."""

import argparse
import copy
from pathlib import Path

import torch

from grainless.damage.mixes import MIXES
from grainless.devices import choose_device
from grainless.jobs import finish
from grainless.models.file import read_model, save_model
from grainless.models.loading import load_model
from grainless.models.model import Model
from grainless.networks import NoiseMeter
from grainless.restoring.runner import Notify
from grainless.settings import DEVICES
from grainless.training import folders
from grainless.training.fine_tuning import fingerprint
from grainless.training.recipes import RECIPES, Recipe
from grainless.training.request import checkpoint_for
from grainless.training.samples import damaging
from grainless.training.trainer import Data, Training

_HOLD_BACK_EVERY = 40
_MEMORY = 1 << 34


def bake(name: str, recipe: Recipe, images: Path, work: Path, device: torch.device, notify: Notify) -> Path:
    """Run the stages that `work` holds no result of yet, and return the finished model's file."""
    groups = finish(folders.read_items([(file,) for file in folders.files_in(images)], notify, _MEMORY))
    pictures, held_back = folders.hold_back(groups, _HOLD_BACK_EVERY)
    mix = MIXES[recipe.mix]
    description = f"{len(groups)} clean images, with {recipe.mix} damage"
    data = Data(damaging(pictures, mix), damaging(held_back, mix), description, fingerprint(pictures))

    torch.manual_seed(0)
    if isinstance(recipe.start, str):
        start = copy.deepcopy(load_model(recipe.start))
        model = Model(start.network, [recipe.task], None, start.name, start.training_record)
    else:
        model = Model(recipe.start(), [recipe.task])
    for number, plan in enumerate(recipe.stages, 1):
        result = work / f"{name}.{number}.safetensors"
        if not result.exists():
            if plan.learns == "meter" and model.meter is None:
                torch.manual_seed(0)
                model.meter = NoiseMeter()
            training = Training(model, data, plan, device, checkpoint_for(result))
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
