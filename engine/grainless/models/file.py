"""Grainless's model file: the weights as safetensors, with a `Record` in the metadata."""

from pathlib import Path

import safetensors.torch
import torch

from grainless.core.errors import GrainlessError
from grainless.files.writing import write_atomically
from grainless.models.model import Model
from grainless.models.record import read_record
from grainless.models.stored import Stored
from grainless.networks.community import Community


def save_model(model: Model, path: Path, compact: bool = False) -> None:
    """`compact` stores the kernels in 16 bits, which halves the file."""
    tensors = {
        name: (tensor.half() if compact and tensor.ndim > 1 else tensor).cpu().contiguous().clone()
        for name, tensor in model.state_dict().items()
    }
    write_atomically(path, safetensors.torch.save(tensors, model.record.as_metadata()))


def read_model(path: Path, second: bool = False) -> Model:
    """With `second`, the white-noise network of a file that holds two."""
    stored, record = Stored(path, second), read_record(path)
    # Widened by NumPy, since torch's own conversion fails where /proc is not mounted, as in a chroot.
    tensors = {
        name: torch.from_numpy(array.astype("float32") if array.dtype == "float16" else array)
        for name, array in stored.weights().items()
    }
    try:
        if record.is_community:
            weights = {name.removeprefix("network.module."): tensor for name, tensor in tensors.items()}
            model = Model(Community(weights, record.network["tiling"]), record.tasks, name=stored.name)
        else:
            model = Model.from_record(record, stored.name)
            model.load_state_dict(tensors)
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise GrainlessError(f"{path} is a damaged model file.") from error
    return model.eval()
