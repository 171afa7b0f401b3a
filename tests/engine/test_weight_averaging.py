import pytest
import torch

from grainless.models.model import Model
from grainless.networks import MultiScale
from grainless.training.weight_averaging import averaged


def filled(value):
    model = Model(MultiScale(), ("denoise",))
    for weight in model.parameters():
        torch.nn.init.constant_(weight, value)
    return model


def values(model):
    return {value for weight in model.parameters() for value in weight.unique().tolist()}


@pytest.mark.parametrize(("gain", "kept"), [(0.2, 0.5), (3.0, 1.0)])
def test_a_small_gain_is_taken_halfway_and_a_large_one_whole(gain, kept):
    tuned, base = filled(1), filled(0)
    model, score = averaged(tuned, base, lambda model: gain * max(values(model)))
    assert (values(model), score) == ({kept}, gain * kept)
    assert (values(tuned), values(base)) == ({1}, {0})
