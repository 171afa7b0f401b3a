import json

import pytest
import safetensors.torch
import torch

import grainless_resources
from grainless import GrainlessError
from grainless.models import catalog
from grainless.models.entry import Group
from grainless.models.file import save_model
from grainless.models.loading import describe_model, import_model, load_model
from grainless.models.model import Model
from grainless.networks import MultiScale, NoiseEstimator
from scenes import saved, small_dncnn

PARTS = {
    "network": MultiScale([8, 8], [1, 1]),
    "specialist": MultiScale([8, 8], [1, 1]),
    "meter": NoiseEstimator([1, 2, 4], 32, 96),
    "judge": NoiseEstimator([1, 2, 4], 32, 96),
}


def two_networks(path):
    """A file of format 2, as release 0.5.0 wrote its `photo`."""
    shape = {"family": "multiscale", "widths": [8, 8], "blocks": [1, 1]}
    record = {"format": 2, "network": shape, "meter": True, "specialist": True}
    record |= {"tasks": ["denoise"], "training": [{"data": "pairs"}]}
    path.parent.mkdir(exist_ok=True)
    tensors = torch.nn.ModuleDict(PARTS).state_dict()
    safetensors.torch.save_file(tensors, path, {"grainless": json.dumps(record)})
    return path


def holds(name, part):
    model = load_model(name)
    pairs = ((model.network, PARTS[part]), (model.noise_estimator, PARTS["meter"]))
    return all(all(map(torch.equal, ours.parameters(), stored.parameters())) for ours, stored in pairs)


def own_names():
    return [entry.name for entry in catalog.list_models() if not entry.bundled]


def test_a_file_with_two_networks_opens_as_two_models(tmp_path):
    path = two_networks(tmp_path / "old.safetensors")
    assert holds(path, "network") and holds(f"{path}:gaussian", "specialist")
    import_model(path)
    assert own_names() == ["old", "old-gaussian"]
    assert holds("old", "network") and holds("old-gaussian", "specialist")


def test_both_are_listed_and_exported_from_the_users_folder(home, tmp_path):
    before = (path := two_networks(home / "models" / "old.safetensors")).read_bytes()
    assert own_names() == ["old", "old:gaussian"]
    assert holds("old", "network") and holds("old:gaussian", "specialist")
    catalog.export_model("old:gaussian", tmp_path / "second")
    assert holds(tmp_path / "second", "specialist") and path.read_bytes() == before


@pytest.mark.parametrize(
    ("removed", "left", "part"), [("old", "old-gaussian", "specialist"), ("old:gaussian", "old", "network")]
)
def test_removing_one_of_the_two_keeps_the_other(home, removed, left, part):
    two_networks(home / "models" / "old.safetensors")
    catalog.remove_model(removed)
    assert own_names() == [left] and holds(left, part)


def test_the_noise_estimators_shape_is_stored(tmp_path):
    save_model(Model(PARTS["network"], ["denoise"], NoiseEstimator([1, 2], 8, 16)), tmp_path / "m")
    assert load_model(tmp_path / "m").noise_estimator.describe[0].weight.shape == (16, 35)


@pytest.mark.parametrize("name", ["sharpen", "raw", "gaussian"])
def test_a_users_model_and_a_newly_bundled_one_of_its_name_are_both_usable(home, tmp_path, monkeypatch, name):
    monkeypatch.setattr(grainless_resources, "MODELS", tmp_path)
    saved(tmp_path / f"{name}.safetensors", small_dncnn(depth=3))
    assert catalog.bundled_name(name) == name
    saved(home / "models" / f"{name}.safetensors", small_dncnn(depth=4))
    assert [load_model(called).network.margin for called in (catalog.bundled_name(name), name)] == [3, 4]
    groups = {entry.name: entry.group for entry in catalog.models_for("deblock")}
    assert groups == {f"bundled:{name}": Group.DEFAULT, name: Group.IMPORTED}


def test_a_model_is_refused_for_a_task_that_it_does_not_serve():
    with pytest.raises(GrainlessError, match="is for deblock, not for denoise"):
        describe_model("deblock").check_task("denoise")
    assert [entry.name for entry in catalog.models_for("upscale")] == ["upscale", "dncnn-3"]
