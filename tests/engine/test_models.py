import json

import h5py
import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

import grainless
from grainless import GrainlessError
from grainless.models import catalog, downloads
from grainless.models.loading import import_model, load_model
from scenes import noisy, saved, scene, small_dncnn

PIXELS = (noisy(scene(24, 32)) / 255).astype(np.float32)


def stack(inputs, outputs, norm=None, bias=True, depth=12):
    """A DnCNN as other people write it."""
    torch.manual_seed(0)
    layers = [nn.Conv2d(inputs, 8, 3, padding=1, bias=bias), nn.ReLU()]
    for _ in range(depth - 2):
        layers += [
            nn.Conv2d(8, 8, 3, padding=1, bias=bias),
            *([nn.BatchNorm2d(8, norm)] if norm else []),
            nn.ReLU(),
        ]
    network = nn.Sequential(*layers, nn.Conv2d(8, outputs, 3, padding=1, bias=bias))
    for _ in range(60):  # gives batch norm its statistics
        network(torch.rand(1, inputs, 8, 8))
    return network.eval().requires_grad_(False)


def output_of(network, pixels):
    return network(torch.tensor(pixels).permute(2, 0, 1)[None])[0].permute(1, 2, 0).numpy()


def save_mat(path, network):
    with h5py.File(path, "w", userblock_size=512) as file:
        layers = []
        for index, layer in enumerate(network):
            group = file.create_group(f"#refs#/{index}")
            group["type"] = [[ord(letter)] for letter in ("conv" if isinstance(layer, nn.Conv2d) else "relu")]
            if isinstance(layer, nn.Conv2d):
                group["w"], group["b"] = (
                    layer.weight.transpose(2, 3).squeeze(0).numpy(),
                    layer.bias[None].numpy(),
                )
                group.create_dataset("weights", data=[group["w"].ref, group["b"].ref], dtype=h5py.ref_dtype)
            layers.append(group.ref)
        file.create_dataset("net/layers", data=layers, dtype=h5py.ref_dtype)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    return path


WRITERS = {
    "state dict": lambda path, net: torch.save(net.state_dict(prefix="model."), path),
    "old format": lambda path, net: torch.save(net.state_dict(), path, _use_new_zipfile_serialization=False),
    "checkpoint": lambda path, net: torch.save(
        {"epoch": 3, "state_dict": net.state_dict(prefix="module.")}, path
    ),
    "safetensors": lambda path, net: safetensors.torch.save_file(net.state_dict(), path),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(("channels", "norm", "bias"), [(1, None, True), (3, 1e-4, True), (1, 1e-5, False)])
def test_other_peoples_weights_give_their_own_result(tmp_path, writer, channels, norm, bias):
    network, pixels = stack(channels, channels, norm, bias), PIXELS[..., :channels]
    WRITERS[writer](path := tmp_path / "misleading.mat", network)
    assert np.allclose(grainless.restore(pixels, model=path), pixels - output_of(network, pixels), atol=1e-3)


def test_matlab_weights_are_read_the_right_way_round(tmp_path):
    network, pixels = stack(1, 1, depth=3), PIXELS[..., :1]
    result = grainless.restore(pixels, model=save_mat(tmp_path / "weights", network))
    assert np.allclose(result, pixels - output_of(network, pixels), atol=1e-4)


def test_fdncnn_is_told_the_level_and_gives_the_picture(tmp_path):
    network = stack(4, 3, depth=3)
    expected = output_of(network, np.dstack([PIXELS, np.full((24, 32), 30 / 255, np.float32)]))
    assert np.allclose(
        grainless.restore(PIXELS, model=save_mat(tmp_path / "f", network), noise=30), expected, atol=1e-4
    )


def test_deepinv_weights_are_added(tmp_path):
    network = stack(3, 3, depth=4)
    names = {"0": "in_conv", "2": "conv_list.0", "4": "conv_list.1", "6": "out_conv"}
    safetensors.torch.save_file(
        {names[k[0]] + k[1:]: v for k, v in network.state_dict().items()}, tmp_path / "d"
    )
    assert np.allclose(
        grainless.restore(PIXELS, model=tmp_path / "d"), PIXELS + output_of(network, PIXELS), atol=1e-4
    )


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b""), "not a weights file"),
        (lambda path: torch.save(stack(1, 1), path), "whole module"),
        (lambda path: torch.save(Trap(path.with_name("sprung")), path), "would run code"),
        (lambda path: torch.save(nn.Linear(2, 2).state_dict(), path), "not those of a DnCNN"),
        (lambda path: torch.save(stack(1, 3).state_dict(), path), "not those of a DnCNN"),
        (lambda path: path.write_bytes(saved(path, small_dncnn()).read_bytes()[:-99]), "damaged"),
        (lambda path: path.write_bytes(save_mat(path, stack(1, 1)).read_bytes()[:2000]), "damaged"),
        (
            lambda path: torch.save({k: v * torch.nan for k, v in stack(1, 1).state_dict().items()}, path),
            "not numbers",
        ),
        (
            lambda path: safetensors.torch.save_file({}, path, {"grainless": json.dumps({"format": 99})}),
            "newer",
        ),
    ],
)
def test_a_bad_weights_file_is_refused_with_its_cause(tmp_path, make, cause):
    make(path := tmp_path / "bad.pth")
    with pytest.raises(GrainlessError, match=f"bad.pth.*{cause}"):
        load_model(path)
    assert not (tmp_path / "sprung").exists()


def test_a_model_file_of_format_1_opens(tmp_path):
    """Written out in full, so that a change to the code cannot change what is tested."""
    shape = {
        "family": "dncnn",
        "channels": 1,
        "depth": 3,
        "width": 1,
        "batch_norm": True,
        "takes_level": False,
        "residual": True,
    }
    record = {"format": 1, "network": shape, "meter": False, "tasks": ["denoise"], "training": []}
    centre = torch.tensor([[[[0.0, 0, 0], [0, 1, 0], [0, 0, 0]]]])
    tensors = {
        "0.weight": centre,
        "0.bias": [0.0],
        "1.weight": centre,
        "4.weight": centre / 4,
        "4.bias": [0.0],
    }
    tensors |= {
        "2.weight": [1.0],
        "2.bias": [0.0],
        "2.running_mean": [0.0],
        "2.running_var": [1.0],
        "2.num_batches_tracked": 1,
    }
    tensors = {f"network.layers.{name}": torch.as_tensor(value).clone() for name, value in tensors.items()}
    safetensors.torch.save_file(tensors, tmp_path / "old", {"grainless": json.dumps(record)})
    assert np.allclose(grainless.restore(np.full((4, 4), 0.8), model=tmp_path / "old"), 0.6, atol=1e-3)


def test_models_are_imported_listed_renamed_and_removed(tmp_path, command):
    torch.save(stack(3, 3).state_dict(), path := tmp_path / "theirs.pth")
    expected = grainless.restore(PIXELS, model=path)
    assert command("models", "import", path)[0] == 0
    assert "already" in command("models", "import", path)[2]
    assert command("models", "rename", "theirs", "mine")[0] == 0
    assert "mine" in command("models")[1]
    assert (grainless.restore(PIXELS, model="mine") == expected).all()
    assert command("models", "remove", "mine")[0] == 0
    assert "mine" not in command("models", "list")[1] and path.exists()
    assert "comes with Grainless" in command("models", "remove", "photo")[2]


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".hidden", "PHOTO"])
def test_a_name_cannot_leave_the_folder_or_shadow_a_model(name):
    with pytest.raises(GrainlessError):
        catalog.place_for(name)


def test_a_users_model_keeps_a_name_that_a_later_release_bundles(tmp_path, home, command):
    own = saved(home / "models" / "dncnn-b.safetensors", small_dncnn())
    assert catalog.find_model("dncnn-b").path == own
    assert command("models", "rename", "dncnn-b", "mine")[0] == 0
    assert load_model("dncnn-b").network.shape["depth"] == 20


def test_dncnn_s_picks_the_nearest_specialist(tmp_path):
    for sigma in (5, 70):
        import_model(saved(tmp_path / f"dncnn-s{sigma}.safetensors", small_dncnn(seed=sigma)))
    for noise, name in ((3, "dncnn-s5"), (80, "dncnn-s70")):
        assert (
            grainless.restore(PIXELS, model="dncnn-s", noise=noise) == grainless.restore(PIXELS, model=name)
        ).all()


def test_downloads_are_checked_against_their_hash(tmp_path, offer, command):
    offer("good", path := save_mat(tmp_path / "sigma=25.mat", stack(1, 1)))
    offer("changed", path, "0" * 64)
    offer("gone", tmp_path / "x", "0" * 64)
    assert "1 MB, MIT" in command("models", "download")[1] and not downloads.is_downloaded("good")
    outcomes = {name: command("models", "download", name) for name in ("good", "changed", "gone")}
    assert outcomes["good"][0] == 0 and downloads.is_downloaded("good")
    assert "checksum" in outcomes["changed"][2] and "could not be downloaded" in outcomes["gone"][2]
    assert [entry.name for entry in catalog.list_models() if not entry.bundled] == ["good"]
