"""The recipes' learner for a GPU. Off CUDA it takes the same steps, with no graph."""

import multiprocessing

import numpy as np
import pytest
import torch

from gpu.learner import GraphLearner
from gpu.pool import Pool
from gpu.soap import StackedSoap
from grainless.backends.devices import CPU
from grainless.damage.mixes import MIXES, gaussian_mix
from grainless.models.model import Model
from grainless.networks import MultiScale, NoiseEstimator
from grainless.training.plan import Plan
from grainless.training.samples import Batch, damaging
from grainless.training.step import batch_for, estimator_loss, squared_errors
from scenes import scene

DEVICE = torch.device("cuda") if torch.cuda.is_available() else CPU
forks = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="Windows cannot fork"
)


def trained(model, source, plan):
    learner = GraphLearner(model, DEVICE, plan)
    for step in range(plan.steps):
        learner.learn(source, step, step / plan.steps)
    return learner


@forks
@pytest.mark.parametrize("symmetric", [False, True])
def test_a_network_learns_and_keeps_its_ties(symmetric):
    torch.manual_seed(0)
    model, source = Model(MultiScale([8, 16], [1, 1]), ["denoise"]), damaging([scene()], gaussian_mix(25, 25))
    plan = Plan(
        steps=60, learning_rate=5e-3, warm_up_steps=5, batch=4, crops=1, patch=32, symmetric=symmetric
    )
    trained(model, source, plan)
    batch, level = batch_for(999, source, model, plan, DEVICE)[0], torch.full((4,), 25 / 255, device=DEVICE)
    assert squared_errors(model, batch, level).mean() < (batch.damaged - batch.clean).square().mean() * 0.7
    network, picture, level = model.network.cpu(), torch.rand(1, 3, 16, 24), torch.tensor([0.1])
    turned = network(picture.rot90(1, (2, 3)), level)
    assert torch.allclose(turned, network(picture, level).rot90(1, (2, 3)), atol=1e-5) == symmetric


@forks
def test_an_estimator_learns_and_its_optimiser_can_be_resumed():
    torch.manual_seed(0)
    model = Model(MultiScale([8], [1]), ["denoise"], NoiseEstimator(filters=4, width=16))
    source = damaging([scene()], MIXES["σ 25"])
    plan = Plan(steps=40, learning_rate=1e-2, warm_up_steps=5, crops=1, patch=32, learns="noise_estimator")
    state = trained(model, source, plan).state()
    noisy = batch_for(999, source, model, plan, DEVICE)[0].damaged
    assert estimator_loss(model.noise_estimator, noisy, torch.full((3,), 25 / 255, device=DEVICE)) < 0.2
    resumed = GraphLearner(model, DEVICE, plan)
    resumed.resume(state)
    assert all(map(torch.equal, resumed.state()[0]["stacked"], state[0]["stacked"]))


@forks
def test_the_pool_gives_whole_samples_and_only_ones_that_were_made():
    def make(number):
        marks = torch.arange(4.0) + 4 * number
        return Batch(marks, -marks, marks.long())

    pool = Pool(make, 100, CPU)
    drawn = [pool.draw() for _ in range(100)]
    assert all(torch.equal(batch.damaged, -batch.clean) for batch in drawn)
    seen = torch.cat([batch.damaged for batch in drawn]).unique()
    assert seen.min() >= 400 and len(seen) >= 30


def test_soap_finds_the_axes_of_an_ill_conditioned_problem_and_leaves_padding_alone():
    rng = np.random.default_rng(0)
    axes = torch.from_numpy(np.linalg.qr(rng.normal(size=(6, 6)))[0]).float()
    curvature = axes * torch.logspace(0, -2, 6) @ axes.T
    wanted = torch.from_numpy(rng.normal(size=(3, 2, 6))).float()
    soap, gradient = StackedSoap(torch.zeros(4 * 2 * 8), (1, 4, 2, 8)), torch.zeros(4, 2, 8)
    kernel = soap.weights.view(4, 2, 8)
    for step in range(300):
        gradient[:3, :, :6] = (kernel[:3, :, :6] - wanted) @ curvature
        soap.step(gradient.flatten(), torch.tensor(0.1 * (1 - step / 300)))
        soap.refresh()
    assert (kernel[:3, :, :6] - wanted).norm() < 0.05 * wanted.norm()  # weight decay keeps it a little short
    assert not kernel[3:].any() and not kernel[..., 6:].any()
