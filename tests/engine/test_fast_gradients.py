"""The compiled convolution's gradients agree with torch's, and training on one core uses them."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from grainless.backends.devices import CPU
from grainless.backends.fast.choosing import for_this_processor
from grainless.backends.fast.compiler import Processor
from grainless.backends.fast.gradients import FastConvolutions
from grainless.backends.fast.layers import Compiled
from grainless.backends.threads import on_one_core
from grainless.damage.mixes import MIXES
from grainless.models.model import Model
from grainless.networks import MultiScale
from grainless.training import step
from grainless.training.plan import Plan
from grainless.training.samples import damaging

PROCESSORS = [Compiled(Processor(*vectors)) for vectors in ((16, 32), (8, 16))]


@pytest.mark.parametrize("compiled", PROCESSORS)
@given(
    inputs=st.sampled_from([1, 3, 16, 21, 48]),
    outputs=st.sampled_from([1, 12, 32, 35]),
    size=st.tuples(st.integers(3, 21), st.integers(3, 21)),
    has_bias=st.booleans(),
)
def test_the_gradients_agree_with_torch(compiled, inputs, outputs, size, has_bias):
    torch.manual_seed(0)
    conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=has_bias)
    count = 1 + 1024 // (size[0] * size[1])
    input = torch.randn(count, inputs, *size, requires_grad=True)
    with FastConvolutions(compiled):
        fast = conv(input)
    plain = conv(input)
    assert type(fast.grad_fn) is not type(plain.grad_fn)
    direction, wanted = torch.randn_like(plain), [input, *conv.parameters()]
    results = ([output, *torch.autograd.grad(output.add_(1), wanted, direction)] for output in (fast, plain))
    for ours, theirs in zip(*results, strict=True):
        assert torch.allclose(ours, theirs, atol=1e-4 * theirs.abs().max().item())


@pytest.mark.parametrize(
    "options", [{"stride": 2}, {"padding": 0}, {"dilation": 2}, {"groups": 2}, {"kernel_size": 5}]
)
def test_other_convolutions_stay_with_torch(options):
    conv, input = nn.Conv2d(4, 4, **{"kernel_size": 3, "padding": 1} | options), torch.randn(2, 4, 32, 32)
    with FastConvolutions(PROCESSORS[0]):
        result = conv(input)
    assert torch.equal(result, conv(input))


@pytest.mark.skipif(for_this_processor() is None, reason="torch is quicker on this processor")
def test_training_on_one_core_takes_the_same_steps_with_the_fast_layers(monkeypatch):
    monkeypatch.setattr(step, "_fast_type", lambda device: None)
    pictures = [torch.randint(256, (96, 96, 3), generator=torch.manual_seed(0), dtype=torch.uint8).numpy()]
    source, compiled, calls = damaging(pictures, MIXES["white"]), for_this_processor(), []
    gradient = compiled.kernel_gradient()
    monkeypatch.setattr(compiled, "kernel_gradient", lambda: calls.append(1) or gradient)

    def losses():
        torch.manual_seed(0)
        model = Model(MultiScale((16, 16), (1, 1)), ("denoise",))
        learner = step.Learner(model, CPU, Plan(steps=4, warm_up_steps=1, optimizer="adam"))
        return [learner.learn(source, number, 0) for number in range(4)]

    fast = on_one_core(losses)
    assert calls
    monkeypatch.setattr("grainless.backends.fast.choosing.for_this_processor", lambda: None)
    assert fast == pytest.approx(on_one_core(losses), abs=1e-3)
