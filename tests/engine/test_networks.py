import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from grainless.backends.fast.layers import Compiled, FastConv, replace_layers
from grainless.models.loading import load_model
from grainless.networks import DnCNN, MultiScale
from grainless.networks.layers import Conv
from scenes import small_dncnn

# AVX-512, AVX2, NEON and SSE. LLVM builds each out of whatever this processor has.
PROCESSORS = [Compiled(16, 32), Compiled(8, 16), Compiled(4, 32), Compiled(4, 16)]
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


@pytest.mark.parametrize("compiled", PROCESSORS)
@given(
    inputs=st.integers(1, 70),
    outputs=st.integers(1, 70),
    size=st.tuples(st.integers(1, 30), st.integers(1, 30)),
    count=st.integers(1, 2),
    relu=st.booleans(),
    adds=st.booleans(),
    edges=st.sampled_from(["zeros", "replicate"]),
)
def test_the_fast_convolution_agrees_with_torch(compiled, inputs, outputs, size, count, relu, adds, edges):
    torch.manual_seed(0)
    conv, features = Conv(inputs, outputs, relu, edges=edges), torch.randn(count, inputs, *size)
    plus = torch.randn(count, outputs, *size) if adds else None
    assert torch.allclose(FastConv(conv, compiled)(features, plus), conv(features, plus), atol=1e-4)


@pytest.mark.parametrize("compiled", PROCESSORS)
@given(
    widths=st.lists(st.sampled_from([10, 16, 32, 48, 64, 80]), min_size=2, max_size=3),
    size=st.tuples(st.integers(1, 6), st.integers(1, 9)),
)
def test_a_whole_fast_network_agrees_with_torch(compiled, widths, size):
    torch.manual_seed(0)
    network = MultiScale(widths, [1] * len(widths))
    network.tail.weight *= 100
    fast, pictures = copy.deepcopy(network), torch.rand(2, 3, 8 * size[0], 8 * size[1])
    replace_layers(fast, compiled)
    assert torch.allclose(fast(pictures, LEVEL), network(pictures, LEVEL), atol=1e-4)


def test_the_fast_convolution_keeps_a_nan_visible():
    features = torch.zeros(1, 16, 8, 8)
    features[0, 0, 3, 3] = torch.nan
    assert FastConv(Conv(16, 16, relu=True), PROCESSORS[0])(features).isnan().any()


def test_the_fast_convolution_refuses_the_wrong_shape():
    with pytest.raises(ValueError, match="Expected"):
        FastConv(Conv(16, 16), PROCESSORS[0])(torch.zeros(1, 8, 4, 4))
