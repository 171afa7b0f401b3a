"""Other people's models, small and with random weights."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

import grainless
from grainless import GrainlessError
from grainless.backends.timing import estimate_seconds, spoken
from grainless.models.loading import describe_model, import_model, load_model
from grainless.networks.bands import InBands, put_in_bands
from grainless.networks.community import import_spandrel
from scenes import noisy, psnr, read, scene, write

spandrel = import_spandrel()
pytestmark = pytest.mark.filterwarnings("error:The fast code failed")

SMALL = {
    "ESRGAN": {"num_filters": 16, "num_blocks": 1, "scale": 2},
    "Compact": {"num_feat": 32, "num_conv": 3, "upscale": 4},
    "SPAN": {"num_in_ch": 3, "num_out_ch": 3, "feature_channels": 16, "upscale": 2, "norm": False},
    "SwinIR": {
        "img_size": 32,
        "embed_dim": 12,
        "depths": [2],
        "num_heads": [2],
        "window_size": 8,
        "upscale": 2,
        "upsampler": "pixelshuffledirect",
    },
    "SCUNet": {"config": [1] * 7, "dim": 64},
    "NAFNet": {"width": 8, "enc_blk_nums": [1, 1], "middle_blk_num": 1, "dec_blk_nums": [1, 1]},
    "FBCNN": {"nc": [8, 16, 16, 512], "nb": 2},
    "RCAN": {"n_resgroups": 1, "n_resblocks": 1, "n_feats": 32, "scale": 2},
    "RealCUGAN": {},
    "DRUNet": {"in_nc": 4, "out_nc": 3, "nc": [8, 16, 16, 32], "nb": 2},
}
CLASSES = {"RealCUGAN": "UpCunet2x"}


def random_weights(folder, name):
    """A file of weights whose answer is a picture with some contrast, and not clipped away."""
    torch.manual_seed(0)
    module = getattr(getattr(spandrel.architectures, name), CLASSES.get(name, name))(**SMALL[name]).eval()
    with torch.no_grad():
        for key, weight in module.named_parameters():
            if key.endswith(("beta", "gamma")):  # NAFNet's blocks start switched off
                weight.fill_(0.5)
        if name in ("ESRGAN", "SPAN", "SCUNet", "FBCNN", "DRUNet"):
            for layer in module.modules():
                if isinstance(layer, nn.Conv2d):
                    layer.weight *= 1.5
    torch.save({"params": module.state_dict()}, path := folder / f"{name}.pth")
    return path


def by_spandrel(path, pixels):
    described = spandrel.ModelLoader().load_from_state_dict(torch.load(path))
    return (
        described(torch.tensor(pixels / 255).float().permute(2, 0, 1)[None])[0].permute(1, 2, 0).numpy() * 255
    )


@pytest.mark.parametrize("name", SMALL)
def test_an_imported_model_gives_in_tiles_what_spandrel_gives_whole(tmp_path, name):
    path, pixels = random_weights(tmp_path, name), noisy(scene(64, 256), 8)
    network = load_model(import_model(path)).network
    network.tile = 64
    options = {"scale": network.scale} if network.scale > 1 else {"noise": 15} if name == "DRUNet" else {}
    expected = by_spandrel(path, pixels)
    assert expected.std() > 2
    assert psnr(grainless.restore(pixels, model=name, **options), expected) > 50


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_an_upscaler_serves_any_scale_depth_and_channels(tmp_path, scale, channels):
    colour = scene(21, 30)
    pixels = np.dstack([colour, colour[..., 0]])[..., -channels:].astype(np.uint16) * 257
    path = random_weights(tmp_path, "Compact")
    result, plain = (grainless.restore(pixels, model=path, scale=scale, strength=s) for s in (1, 0))
    assert result.shape == (21 * scale, 30 * scale, channels) and result.dtype == np.uint16
    assert 15 < psnr(result, plain, 65535) < 60
    if channels in (2, 4):
        assert (result[..., -1] == plain[..., -1]).all()


@pytest.mark.parametrize("height", [1, 7, 8, 43])
def test_esrgans_last_layers_give_the_same_in_bands(height):
    whole = spandrel.architectures.ESRGAN.ESRGAN(num_filters=8, num_blocks=1).requires_grad_(False)
    put_in_bands(banded := copy.deepcopy(whole))
    picture = torch.rand(1, 3, height, 5)
    assert isinstance(banded.model[-1], InBands) and torch.allclose(
        banded(picture), whole(picture), atol=1e-6
    )


def test_the_user_may_say_which_step_a_model_serves(tmp_path, command):
    path = random_weights(tmp_path, "NAFNet")
    assert describe_model(path).main_task == "denoise"
    assert command("models", "import", path, "--task", "sharpen")[0] == 0
    assert describe_model("NAFNet").tasks == ("sharpen",)
    status, _, said = command("models", "import", random_weights(tmp_path, "Compact"), "--task", "denoise")
    assert status and "can serve upscale, but not denoise" in said


def test_a_model_of_another_purpose_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(spandrel.ImageModelDescriptor, "purpose", "FaceSR")
    with pytest.raises(GrainlessError, match="for redrawing faces"):
        load_model(random_weights(tmp_path, "Compact"))


def test_a_model_with_missing_tensors_is_refused(tmp_path):
    weights = torch.load(path := random_weights(tmp_path, "SPAN"))["params"]
    del weights["block_3.c2_r.sk.weight"]
    torch.save(weights, path)
    with pytest.raises(GrainlessError, match="some are missing"):
        load_model(path)


def test_the_stand_in_for_torchvision_is_neither_left_behind_nor_put_over_a_real_one():
    assert "torchvision" not in sys.modules
    program = (
        "import sys, unittest.mock as mock; from grainless.networks import community;"
        "theirs = dict.fromkeys(community._TORCHVISION, mock.MagicMock()); sys.modules.update(theirs);"
        "community.import_spandrel(); assert theirs.items() <= sys.modules.items()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_estimate_grows_with_the_photo(tmp_path):
    network = load_model(random_weights(tmp_path, "Compact")).network
    small, large = (estimate_seconds(network, pixels, 4, "cpu") for pixels in (10**7, 10**8))
    assert small > 0 and large == pytest.approx(10 * small, rel=0.1)
    assert [spoken(seconds) for seconds in (12, 70, 200, 7000)] == [
        "about 10 seconds",
        "about a minute",
        "about 3 minutes",
        "about 2 hours",
    ]


def test_real_esrgan_gives_spandrels_picture_in_the_command(data, tmp_path, command):
    path, pixels = data / "community/realesr-general-x4v3.pth", read(data / "test/set5/bird_GT.png")[:64, :96]
    source = write(tmp_path / "in.png", pixels)
    assert command("restore", source, "-o", tmp_path / "out.png", "--model", path, "--scale", 4)[0] == 0
    assert psnr(read(tmp_path / "out.png"), by_spandrel(path, pixels)) > 55
