"""The paper's ablation: DnCNN-S at σ 25, with and without residual learning and batch norm."""

import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

import torch
from torch import nn

from grainless.backends.devices import choose_device
from grainless.core.errors import GrainlessError
from grainless.core.jobs import Job, Notify, finish
from grainless.damage.mixes import gaussian_mix
from grainless.models.model import Model
from grainless.networks import DnCNN
from grainless.scoring.folders import files_in
from grainless.training import folders, samples
from grainless.training.plan import Plan
from grainless.training.trainer import Data, Training
from grainless.training.validation import hold_back

Curves = dict[str, list[tuple[int, float]]]
"""For each variant, steps and the held-back PSNR after them."""

_SIGMA = 25


def ablate(clean: Path, steps: int, device: str, notify: Notify) -> Job[Curves]:
    """Train the four variants on the same samples, with the paper's loss and starting weights, and Adam."""
    if steps < 1:
        raise GrainlessError("The steps must be 1 or more.")
    groups = finish(folders.read_items([(file,) for file in files_in(clean)], notify))
    pictures, held_back = hold_back(groups)
    mix = gaussian_mix(_SIGMA, _SIGMA, clipped=0)
    data = Data(samples.damaging(pictures, mix), samples.damaging(held_back, mix), "", "", checks=48)
    plan = Plan(steps=steps, batch=8, crops=1, patch=40, loss="square", live_norm=1, optimizer="adam")
    curves: Curves = {}
    for index, (residual, batch_norm) in enumerate(product((True, False), repeat=2)):
        name = f"{'Residual' if residual else 'Direct'}, {'with' if batch_norm else 'no'} batch norm"
        curves[name] = []
        with tempfile.TemporaryDirectory() as folder:
            model = Model(_untrained(residual, batch_norm), ["denoise"])
            training = Training(model, data, plan, choose_device(device), Path(folder, "checkpoint"), notify)
            with closing(training.run()) as run:
                for progress in run:
                    if progress.score is not None:
                        curves[name].append((progress.step, progress.score))
                    yield (index + progress.done) / 4
    return curves


def _untrained(residual: bool, batch_norm: bool) -> DnCNN:
    """With He et al.'s weights. Our usual ones start near the identity, which is residual in effect."""
    network, source = DnCNN(residual=residual, batch_norm=batch_norm), torch.Generator().manual_seed(0)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.reset_parameters()
        elif isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, generator=source)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
    return network
