import numpy as np
import pytest
import torch

from dead_units import revive
from grainless.backends.devices import CPU
from grainless.damage.mixes import gaussian_mix
from grainless.models.model import Model
from grainless.networks import DnCNN, MultiScale
from grainless.training.plan import Plan
from grainless.training.samples import Layout, damaging, draw_batch
from grainless.training.step import Learner
from grainless.training.symmetry import TURNS, Ties
from scenes import scene

LEVEL = torch.tensor([0.1])


def tied():
    torch.manual_seed(0)
    network = MultiScale([16, 16], [1, 1]).to(memory_format=torch.channels_last)
    return network, Ties(network), torch.rand(1, 3, 16, 24)


def samples(rng, channels=3):
    return draw_batch(damaging([scene()], gaussian_mix(25, 25)), 4, Layout(1, channels, 32), rng, CPU)


def test_a_tied_network_learns_and_still_treats_a_turned_picture_alike():
    (network, _, picture), rng = tied(), np.random.default_rng(0)
    learner, batch = Learner(Model(network, ["denoise"]), CPU, Plan(symmetric=True)), samples(rng)
    losses = [learner.step(batch, 4e-3, rng) for _ in range(40)]
    assert losses[-1] < losses[0] - 0.5
    turned = network(picture.rot90(1, (2, 3)), LEVEL)
    assert torch.allclose(turned, network(picture, LEVEL).rot90(1, (2, 3)), atol=1e-5)


@pytest.mark.parametrize("channels", [1, 3])
def test_so_does_a_tied_dncnn_whose_batch_norms_gather_statistics(channels):
    torch.manual_seed(0)
    network, rng = DnCNN(channels, depth=4, width=16), np.random.default_rng(0)
    learner, batch = Learner(Model(network, ["denoise"]), CPU, Plan(symmetric=True)), samples(rng, channels)
    losses = [learner.step(batch, 4e-3, rng, live_norm=True) for _ in range(40)]
    assert losses[-1] < losses[0] - 0.5
    picture = torch.rand(1, channels, 16, 24)
    turned = network.eval()(picture.rot90(1, (2, 3)), LEVEL)
    assert torch.allclose(turned, network(picture, LEVEL).rot90(1, (2, 3)), atol=1e-5)


def test_a_turned_sample_teaches_a_tied_network_the_same():
    (network, ties, picture), gradients = tied(), []
    for sample in (picture, picture.rot90(1, (2, 3))):
        network.zero_grad()
        network(sample, LEVEL).square().sum().backward()
        ties.gather()
        gradients.append(torch.cat([weight.grad.flatten() for weight in network.parameters()]))
    assert gradients[0].any() and torch.allclose(*gradients, atol=1e-5)


def test_a_set_of_tied_units_is_revived_whole_or_not_at_all():
    network, _, _ = tied()
    bias = network.bottom[0].first.bias
    bias.data[: TURNS + 1], bias.data[TURNS + 1 :] = -1e3, 1e3
    revive(Model(network, ["denoise"]), samples(np.random.default_rng(0)), TURNS)
    assert bias[:TURNS].min() > -1 and bias[TURNS] == -1e3
