"""The weights in a model file of any format, under today's names. No torch.

A file of format 2 may hold a second network, for white noise. It is a model of its own, which shares the
first one's noise estimator.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open

from grainless.core.errors import GrainlessError, about
from grainless.models.record import read_record

SECOND = ":gaussian"
"""After the name or the path of a file with two networks, it stands for the second."""

Weight = TypeVar("Weight")


def current_names(weights: Mapping[str, Weight], second: bool = False) -> dict[str, Weight]:
    """One model's `weights`, from a file or a checkpoint of any format."""
    parts = {
        "specialist" if second else "network": "network",
        "meter": "noise_estimator",
        "noise_estimator": "noise_estimator",
    }
    split = ((*name.partition("."), weight) for name, weight in weights.items())
    return {f"{parts[part]}.{rest}": weight for part, _, rest, weight in split if part in parts}


def has_two_networks(path: Path) -> bool:
    try:
        read_record(path)
    except GrainlessError:
        return False
    with safe_open(path, "numpy") as file:
        names = file.keys()
    return any(name.startswith("specialist.") for name in names)


@dataclass(frozen=True)
class Stored:
    """Where a model is kept."""

    path: Path
    second: bool = False

    @property
    def name(self) -> str:
        return self.path.stem + SECOND if self.second else self.path.stem

    def weights(self) -> dict[str, Any]:
        """As NumPy arrays."""
        import safetensors.numpy

        with about(self.path):
            data = self.path.read_bytes()  # so that the file is not left mapped, and can be removed
        try:
            return current_names(safetensors.numpy.load(data), self.second)
        except (SafetensorError, LookupError, TypeError) as error:
            raise GrainlessError(f"{self.path} is a damaged model file.") from error

    def as_file(self) -> bytes:
        """A file that holds this model alone."""
        import safetensors.numpy

        if has_two_networks(self.path):
            return safetensors.numpy.save(self.weights(), read_record(self.path).as_metadata())
        with about(self.path):
            return self.path.read_bytes()
