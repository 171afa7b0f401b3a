"""Other people's networks, as spandrel builds them from their weights."""

import sys
import types
from functools import cache
from typing import Any, Self, cast

import torch
from torch import Tensor

from grainless.core.errors import GrainlessError
from grainless.networks.averages import share_averages
from grainless.networks.bands import put_in_bands
from grainless.networks.base import Network

_OTHER_PURPOSES = {"Inpainting": "filling in holes", "FaceSR": "redrawing faces"}
_TORCHVISION = ("torchvision", "torchvision.transforms", "torchvision.transforms.functional")


@cache
def import_spandrel() -> Any:
    """It imports torchvision for two networks of other purposes, and is given an empty one meanwhile."""
    empty = types.ModuleType("torchvision")
    vars(empty).update(InterpolationMode=None, rotate=None, normalize=None)
    missing = () if sys.modules.get("torchvision") else _TORCHVISION
    sys.modules.update(dict.fromkeys(missing, empty))
    try:
        import spandrel
    finally:
        for name in missing:
            del sys.modules[name]
    return spandrel


class Community(Network):
    """`tiling` holds the margin, the alignment and the tile, which `networks.tiling` measures."""

    gives_picture = True

    def __init__(self, weights: dict[str, Tensor], tiling: dict[str, int] | None = None) -> None:
        super().__init__()
        self._described = described = _described(weights)
        self.module = described.model.float()
        self.channels, self.scale = min(3, described.input_channels), described.scale
        self.supports_half, self.takes_averages = described.supports_half, share_averages(self.module)
        self.shape = {
            "family": "spandrel",
            "architecture": described.architecture.name,
            "channels": self.channels,
            "scale": self.scale,
            "takes_level": described.architecture.id == "DRUNet",
        }
        if tiling:
            self.set_tiling(tiling)
        self.eval()

    @property
    def size_multiple(self) -> int:
        return int(self._described.size_requirements.multiple_of)

    def set_tiling(self, tiling: dict[str, int]) -> None:
        self.margin, self.alignment, self.tile = tiling["margin"], tiling["alignment"], tiling["tile"]
        if not all(isinstance(length, int) and length > 0 for length in tiling.values()):
            raise ValueError(tiling)
        self.shape["tiling"] = tiling

    def for_inference(self) -> Self:
        prepared = super().for_inference()
        put_in_bands(prepared.module)
        return prepared

    def forward(self, damaged: Tensor, level: Tensor) -> Tensor:
        plane = torch.ones_like(damaged[:, :1])
        if self.shape["takes_level"]:  # spandrel's own call would always say σ 15
            picture = self.module(torch.cat([damaged, plane * level.view(-1, 1, 1, 1)], 1)).clamp(0, 1)
        elif self._described.input_channels == 4:  # colour with alpha
            picture = self._described(torch.cat([damaged, plane], 1))[:, :3]
        else:
            picture = self._described(damaged.clone())  # RCAN changes its input
        return cast(Tensor, picture)


def _described(weights: dict[str, Tensor]) -> Any:
    spandrel = import_spandrel()
    try:
        with torch.random.fork_rng(devices=[]):
            described = spandrel.MAIN_REGISTRY.load(weights)
    except spandrel.UnsupportedModelError as error:
        raise GrainlessError(
            "Its tensors are not those of a DnCNN, nor of any other network that Grainless knows."
        ) from error
    except Exception as error:  # each architecture has its own ways to fail
        raise GrainlessError(
            "Its tensors look like those of a known network, but some are missing or of the wrong shape."
        ) from error
    name, takes, gives = described.architecture.name, described.input_channels, described.output_channels
    if described.purpose in _OTHER_PURPOSES:
        raise GrainlessError(
            f"It is a {name} model, which is for {_OTHER_PURPOSES[described.purpose]}. "
            "Grainless runs models that restore or upscale a whole photo."
        )
    if takes != gives or takes not in (1, 3, 4):
        raise GrainlessError(
            f"It is a {name} model that turns {takes} channels into {gives}. "
            "Grainless runs models that keep a photo grey, or keep it in colour."
        )
    return described
