"""The compiled layers agree with torch, and find their way into any module."""

import copy
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from grainless.backends.fast import integers
from grainless.backends.fast.code import POINTER
from grainless.backends.fast.compiler import Processor, compiled_function
from grainless.backends.fast.layers import Compiled, FastConv, FastDouble, FastHalve, FastShuffle
from grainless.backends.fast.rewriting import rewrite
from grainless.backends.fast.tracing import noting_calls
from grainless.networks import MultiScale

# AVX-512, AVX2, NEON and SSE. LLVM builds each out of whatever this processor has.
PROCESSORS = [Compiled(Processor(*vectors)) for vectors in ((16, 32), (8, 16), (4, 32), (4, 16))]
WITH_INTEGERS = [compiled for compiled in PROCESSORS if integers.is_supported(compiled.processor)]
SIZES = st.tuples(st.integers(1, 30), st.integers(1, 30))


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


class Convolutions(TorchFunctionMode):
    """Counts those that torch is left to do."""

    count = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.count += func in (torch.conv2d, torch.conv_transpose2d)
        return func(*args, **(kwargs or {}))


def rewritten(module, compiled, *inputs):
    fast = copy.deepcopy(module)
    with noting_calls(fast) as calls:
        fast(*inputs)
    rewrite(fast, calls, compiled, integers=False)
    return fast


@pytest.mark.parametrize("compiled", PROCESSORS)
@given(
    widths=st.lists(st.sampled_from([1, 3, 16, 21, 32, 48]), min_size=1, max_size=3),
    outputs=st.integers(1, 70),
    size=SIZES,
    count=st.integers(1, 2),
    adds=st.booleans(),
    replicate=st.booleans(),
)
def test_the_fast_convolution_agrees_with_torch(compiled, widths, outputs, size, count, adds, replicate):
    torch.manual_seed(0)
    conv = nn.Conv2d(sum(widths), outputs, 3, padding=1, padding_mode="replicate" if replicate else "zeros")
    pieces, slopes = [torch.randn(count, width, *size) for width in widths], torch.randn(outputs)
    plus = torch.randn(count, outputs, *size) if adds else None
    expected = functional.prelu(conv(torch.cat(pieces, 1)) + (plus if adds else 0), slopes)
    fast = FastConv(compiled, conv.weight, conv.bias, slopes, replicate)
    assert torch.allclose(fast(pieces, plus), expected, atol=1e-4)


@pytest.mark.parametrize("compiled", PROCESSORS[:3])
@pytest.mark.parametrize(("channels", "factor"), [(3, 2), (1, 3), (3, 4), (32, 2)])
@given(size=SIZES, count=st.integers(1, 2), spare=st.integers(0, 4), cropped=st.integers(0, 1))
def test_the_fast_shuffles_agree_with_torch(compiled, channels, factor, size, count, spare, cropped):
    depth = channels * factor**2
    small = torch.rand(count, size[0], size[1] + cropped, depth + spare)[:, :, : size[1], :depth].movedim(
        3, 1
    )
    large = FastShuffle(compiled, factor, enlarges=True)(small)
    assert torch.equal(large, torch.pixel_shuffle(small, factor))
    assert torch.equal(FastShuffle(compiled, factor, enlarges=False)(large), small)


EXTREMES = {
    "random": torch.randn,
    "all alike": torch.ones,
    "zero": torch.zeros,
    "one spike": lambda *shape: torch.zeros(shape).put_(torch.tensor(0), torch.tensor(1.0)),
    "random signs": lambda *shape: torch.randn(shape).sign(),
    "checkered": lambda *shape: (
        (-1.0) ** (torch.arange(shape[2])[:, None] + torch.arange(shape[3])).expand(shape)
    ),
    "long tails": lambda *shape: torch.randn(shape) ** 9,
}


@pytest.mark.parametrize("compiled", WITH_INTEGERS)
@pytest.mark.parametrize("weights", EXTREMES)
@given(
    values=st.sampled_from(list(EXTREMES)),
    inputs=st.sampled_from([32, 48, 64, 192]),
    outputs=st.sampled_from([3, 32, 48, 64]),
    size=SIZES,
    powers=st.tuples(st.integers(-8, 8), st.integers(-8, 8)),
)
def test_no_weights_or_picture_overflow_the_integers(
    compiled, weights, values, inputs, outputs, size, powers
):
    torch.manual_seed(0)
    kernel = EXTREMES[weights](outputs, inputs, 3, 3) * 10.0 ** powers[0]
    features = EXTREMES[values](1, inputs, *size) * 10.0 ** powers[1]
    fast = FastConv(compiled, kernel, integers=True)
    assert fast.arithmetic.in_integers
    # The most that any output could be. An overflow would err by about as much.
    most = kernel.double().flatten(1).norm(dim=1).max() * 3 * features.double().norm(dim=1).max()
    assert (fast([features]) - torch.conv2d(features, kernel, padding=1)).abs().max() <= 2e-3 * most


@pytest.mark.parametrize("compiled", WITH_INTEGERS)
@given(
    weights=st.sampled_from(list(EXTREMES)),
    values=st.sampled_from(list(EXTREMES)),
    inputs=st.sampled_from([32, 48, 192]),
    outputs=st.sampled_from([16, 48, 64]),
    size=st.tuples(st.integers(2, 9), st.integers(2, 30)),
    powers=st.tuples(st.integers(-8, 8), st.integers(-8, 8)),
)
def test_nor_do_they_in_the_layers_that_halve_and_double(
    compiled, weights, values, inputs, outputs, size, powers
):
    torch.manual_seed(0)
    kernel = EXTREMES[weights](outputs, inputs, 2, 2) * 10.0 ** powers[0]
    features = EXTREMES[values](1, inputs, *size) * 10.0 ** powers[1]
    most = kernel.double().flatten(1).norm(dim=1).max() * 2 * features.double().norm(dim=1).max()
    for layer, exact, taps in (
        (FastHalve, torch.conv2d, kernel),
        (FastDouble, torch.conv_transpose2d, kernel.transpose(0, 1)),
    ):
        before = taps.clone()
        answer = layer(compiled, taps, integers=True)(features)
        assert (answer - exact(features, before, stride=2)).abs().max() <= 2e-4 * most
        assert torch.equal(taps, before)


class Sums(nn.Module):
    """It adds to its caller's tensor, to ones that are needed again, and to one that is not."""

    def __init__(self):
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv2d(16, 16, 3, padding=1) for _ in range(7))

    def forward(self, x):
        a, b, c, d, e, f, g = self.convs
        viewed = b(a(x)) + x
        view = viewed[:, :1]
        read_later = c(x) + viewed
        read_too = d(x) + read_later
        spent = e(read_too) + read_too
        return g(f(read_later)) + spent + view


@given(size=SIZES)
def test_a_sum_overwrites_only_what_is_not_needed_again(size):
    torch.manual_seed(0)
    module, features = Sums(), torch.randn(1, *size, 16).movedim(3, 1)
    before = features.clone()
    answer = rewritten(module, PROCESSORS[1], features)(features)
    assert torch.equal(features, before) and torch.allclose(answer, module(features), atol=1e-4)


@pytest.mark.parametrize("compiled", PROCESSORS)
@given(
    widths=st.lists(st.sampled_from([10, 16, 32, 48, 64, 80]), min_size=2, max_size=3),
    size=st.tuples(st.integers(1, 6), st.integers(1, 9)),
)
def test_a_whole_fast_network_agrees_with_torch(compiled, widths, size):
    torch.manual_seed(0)
    network = MultiScale(widths, [1] * len(widths))
    network.tail.weight *= 100
    inputs = torch.rand(2, 3, 8 * size[0], 8 * size[1]), torch.tensor([0.1])
    with Convolutions() as left:
        fast = rewritten(network, compiled, *inputs)
        left.count = 0
        answer = fast(*inputs)
    assert torch.allclose(answer, network(*inputs), atol=1e-4)
    assert left.count == 0 or 10 in widths


def test_the_default_network_is_traced_whole_so_that_every_sum_is_in_place():
    fast = rewritten(MultiScale(), PROCESSORS[1], torch.rand(1, 3, 8, 8), torch.tensor([0.1]))
    layers = fast.forward.__self__.modules()
    assert sum(getattr(layer, "overwrites_plus", False) for layer in layers) == 9 + 2


class Dense(nn.Module):
    """Other people's habits, with one layer that is not ours to do and one branch that stops a trace."""

    def __init__(self, looks_at_size):
        super().__init__()
        self.first, self.second = nn.Conv2d(16, 16, 3, padding=1), nn.Conv2d(32, 16, 3, padding="same")
        self.prelu, self.dilated = nn.PReLU(16), nn.Conv2d(16, 16, 3, padding=2, dilation=2)
        self.looks_at_size = looks_at_size

    def forward(self, x):
        if self.looks_at_size and x.shape[2] > 8:
            x = -x
        grown = functional.leaky_relu(self.first(x), 0.2, True)
        return self.dilated(self.prelu(self.second(torch.cat([x, grown], 1)) * 0.2 + x))


@pytest.mark.parametrize("looks_at_size", [False, True])
def test_any_modules_3x3_convolutions_are_taken_and_its_other_layers_left(looks_at_size):
    module, features = Dense(looks_at_size), torch.randn(1, 16, 13, 22)
    fast = rewritten(module, PROCESSORS[1], features[:, :, :4])
    with Convolutions() as left:
        answer = fast(features)
    assert left.count == 1 and torch.allclose(answer, module(features), atol=1e-4)


@pytest.mark.parametrize("in_integers", [False, True])
def test_the_fast_convolution_keeps_a_nan_visible(in_integers):
    features = torch.zeros(1, 32, 8, 8)
    features[0, 0, 3, 3] = torch.nan
    fast = FastConv(
        PROCESSORS[1], torch.ones(16, 32, 3, 3), slopes=0.0, integers=in_integers and bool(WITH_INTEGERS)
    )
    assert fast([features]).isnan().any()


def test_the_fast_convolution_refuses_the_wrong_shape():
    with pytest.raises(ValueError, match="Expected"):
        FastConv(PROCESSORS[0], torch.ones(16, 16, 3, 3))([torch.zeros(1, 8, 4, 4)])


def test_compiled_code_is_kept_between_runs_and_made_again_if_damaged(home):
    def doubled():
        def write(code):
            written.append(code)
            code.given["values"].store(code.given["values"].load() * 2)

        values = torch.ones(4)
        compiled_function(Processor(4, 16), "double", {"values": POINTER}, write)(values.data_ptr())
        return values.tolist()

    written = []
    assert doubled() == doubled() == [2] * 4 and len(written) == 1
    (kept,) = home.glob("cache/code/*")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert doubled() == doubled() == [2] * 4 and len(written) == 2
    shutil.rmtree(home / "cache")
    (home / "cache").touch()  # so that nothing can be kept
    assert doubled() == [2] * 4
