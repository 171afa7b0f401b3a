"""Grainless's model file: the weights as safetensors, with a `Record` in the metadata."""

from pathlib import Path

import safetensors.torch
import torch

from grainless.core.errors import GrainlessError
from grainless.files.writing import write_atomically
from grainless.models.model import Model
from grainless.models.record import read_record
from grainless.networks import NoiseEstimator, build_network


def save_model(model: Model, path: Path, compact: bool = False) -> None:
    """`compact` stores the kernels in 16 bits, which halves the file."""
    tensors = {
        name: (tensor.half() if compact and tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in model.state_dict().items()
    }
    write_atomically(path, safetensors.torch.save(tensors, model.record.as_metadata()))


def read_model(path: Path) -> Model:
    record = read_record(path)
    try:
        # From bytes, so that the file is not left mapped, and can be replaced or removed.
        tensors = safetensors.torch.load(path.read_bytes())
        # Loading must not use up the caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            network, meter = build_network(**record.network), NoiseEstimator() if record.meter else None
            model = Model(network, record.tasks, meter, path.stem, record.training)
            if record.specialist:
                model.specialist, model.judge = build_network(**record.network), NoiseEstimator()
        model.load_state_dict({name: _widened(tensor) for name, tensor in tensors.items()})
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise GrainlessError(f"{path} is a damaged model file.") from error
    return model.eval()


def _widened(tensor: torch.Tensor) -> torch.Tensor:
    """By NumPy, since torch's own conversion fails where /proc is not mounted, as in a chroot."""
    return torch.from_numpy(tensor.numpy().astype("float32")) if tensor.dtype == torch.float16 else tensor
