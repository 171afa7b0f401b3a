"""Reading the tensors of other people's weights files. No code in a file is ever run."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from grainless.core.errors import GrainlessError, about
from grainless.models.model import Model
from grainless.models.recognise import recognise
from grainless.networks import Network
from grainless.networks.community import Community
from grainless.networks.tiling import measure_tiling

_WRAPPERS = ("state_dict", "model_state_dict", "params_ema", "params-ema", "params", "model", "net")
_TASK_BY_ARCHITECTURE = {"FBCNN": "deblock", "FFTformer": "sharpen"}


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def is_safetensors(path: Path) -> bool:
    return _header(path)[8:9] == b"{"


def read_foreign(path: Path) -> Model:
    with about(path):
        header = _header(path)
        if header.startswith(b"MATLAB") and not header.startswith(b"MATLAB 7.3"):
            raise GrainlessError("It is an old kind of MATLAB file. Save it again with -v7.3.")
        if is_safetensors(path):  # first, as its length can begin with any bytes
            read = _read_safetensors
        elif header.startswith((b"MATLAB", b"\x89HDF")):
            read = _read_matconvnet
        elif header.startswith((b"PK", b"\x80")):
            read = _read_pytorch
        else:
            raise GrainlessError("It is not a weights file. Use a .safetensors, .pth or .mat file.")
        try:
            tensors = read(path)
        except GrainlessError:
            raise
        except Exception as error:  # each library has a dozen ways to report a broken file
            raise GrainlessError("The weights file is damaged or incomplete.") from error
        network = recognise(tensors) or _community(tensors)
        return Model(network, possible_tasks(network), name=path.stem).eval()


def _community(tensors: dict[str, Tensor]) -> Community:
    network = Community(tensors)
    try:
        network.set_tiling(measure_tiling(network.for_inference()))
    except Exception as error:  # each architecture has its own ways to fail
        raise GrainlessError(f"Its {network.shape['architecture']} network could not be run.") from error
    return network


def possible_tasks(network: Network) -> tuple[str, ...]:
    """The likeliest first. Weights do not say what they are for."""
    if network.scale > 1:
        return ("upscale",)
    if not isinstance(network, Community):
        return ("denoise", "deblock", "sharpen", "upscale")
    likeliest = _TASK_BY_ARCHITECTURE.get(network.shape["architecture"], "denoise")
    return tuple(dict.fromkeys((likeliest, "denoise", "deblock", "sharpen")))


def _read_safetensors(path: Path) -> dict[str, Tensor]:
    return safetensors.torch.load(path.read_bytes())


def _read_pytorch(path: Path) -> dict[str, Tensor]:
    try:
        # As an open file, since torch would go by the name's ending.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            saved = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError) as error:
        if "GLOBAL" not in str(error) and "TorchScript" not in str(error):
            raise
        raise GrainlessError(
            "It is a pickle of a whole module or other objects, and loading it would run code. "
            "Save the weights alone, with torch.save(model.state_dict(), path)."
        ) from error
    if not isinstance(saved, dict):
        return {}
    saved = next((saved[key] for key in _WRAPPERS if isinstance(saved.get(key), dict)), saved)
    if len(saved) == 1 and isinstance(only := next(iter(saved.values())), dict):
        saved = only
    return {str(name): value for name, value in saved.items() if isinstance(value, Tensor)}


def _read_matconvnet(path: Path) -> dict[str, Tensor]:
    import h5py

    tensors = {}
    with h5py.File(path) as file:
        for index, reference in enumerate(file["net/layers"][()].ravel() if "net/layers" in file else ()):
            layer = file[reference]
            kind = "".join(map(chr, layer["type"][()].ravel()))
            dilated = "dilate" in layer and layer["dilate"][()].max() > 1
            if kind not in ("conv", "relu", "concat", "loss") or dilated:
                raise GrainlessError(
                    f"It has a {'dilated ' * dilated}{kind} layer, which Grainless cannot run."
                )
            if kind == "conv":
                kernel, bias = (np.array(file[part], np.float32) for part in layer["weights"][()].ravel())
                # MATLAB drops a last axis of 1, and stores width before height.
                kernel = kernel.reshape(-1, *kernel.shape[-3:]).swapaxes(2, 3)
                tensors[f"{index}.weight"] = torch.tensor(kernel)
                tensors[f"{index}.bias"] = torch.tensor(bias).flatten()
    return tensors
