import copy

import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from grainless.models.loading import load_model
from grainless.networks import DnCNN
from grainless.networks.layers import Conv
from scenes import small_dncnn

LEVEL = torch.tensor([0.1])


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def test_dncnn_has_the_layers_of_the_paper():
    layers = list(DnCNN(channels=1, depth=17).layers)
    convolutions = [layer for layer in layers if isinstance(layer, nn.Conv2d)]
    assert [(c.in_channels, c.out_channels) for c in convolutions] == [(1, 64), *[(64, 64)] * 15, (64, 1)]
    assert all(c.kernel_size == (3, 3) and c.padding_mode == "zeros" for c in convolutions)
    assert [type(layer) for layer in layers[1:-1]] == [Conv, nn.BatchNorm2d, nn.ReLU] * 15
    assert layers[0].relu and not layers[-1].relu


def test_folding_batch_norm_changes_nothing():
    network, picture = small_dncnn(3), torch.rand(1, 3, 20, 24)
    folded = network.for_inference()
    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in folded.modules())
    assert torch.allclose(folded(picture, LEVEL), network(picture, LEVEL), atol=1e-6)


@pytest.mark.parametrize("name", ["photo", "deblock", "upscale"])
def test_default_models_cost_under_65k_multiply_adds_a_pixel(name):
    with FlopCounterMode(display=False) as counter:
        copy.deepcopy(load_model(name).network).requires_grad_(False)(torch.rand(1, 3, 64, 64), LEVEL)
    assert 10_000 < counter.get_total_flops() / 2 / 64**2 < 65_000
