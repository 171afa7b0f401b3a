"""What a model file says about itself, as JSON under the metadata key "grainless". No torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from grainless.core.errors import GrainlessError

FORMAT = 3
_KEY = "grainless"

EARLY_NOISE_ESTIMATOR = {"shrinks": [1, 2, 4], "filters": 32, "width": 96}
"""The shape of every noise estimator in files from before that shape was recorded."""


class NoRecordError(GrainlessError):
    """The file is sound, but some other program wrote it."""


@dataclass(frozen=True)
class Record:
    network: dict[str, Any]
    """The arguments of `build_network`."""
    noise_estimator: dict[str, Any] | None
    """The arguments of `NoiseEstimator`, if the model has one."""
    tasks: tuple[str, ...]
    training: tuple[dict[str, Any], ...]

    @property
    def raw_only(self) -> bool:
        """Whether the network reads a sensor's own values, which only a RAW file has."""
        return bool(self.network["family"] == "raw")

    @property
    def is_community(self) -> bool:
        """Whether spandrel builds the network."""
        return bool(self.network["family"] == "spandrel")

    @property
    def can_be_tuned(self) -> bool:
        return not (self.is_community or self.raw_only)

    @property
    def takes_noise(self) -> bool:
        """Whether the network is told how noisy the picture is."""
        takes_level = self.network["family"] in ("multiscale", "raw") or self.network["takes_level"]
        return bool(takes_level) and "denoise" in self.tasks

    @property
    def summary(self) -> str:
        if self.training:
            return f"Trained on {self.training[-1].get('data')}."
        kind = "colour" if self.network.get("channels", 3) == 3 else "grey"
        if architecture := self.network.get("architecture"):
            scale = self.network["scale"]
            work = f", which enlarges {scale} times and may invent detail" if scale > 1 else ""
            return f"An imported {kind} {architecture} model{work}."
        return f"An imported {kind} DnCNN of {self.network.get('depth')} layers."

    def as_metadata(self) -> dict[str, str]:
        return {_KEY: json.dumps({"format": FORMAT, **asdict(self)})}


def read_record(path: Path) -> Record:
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY)
        if text is None:
            raise NoRecordError(f"{path} is not a Grainless model. Import it to use it.")
        saved = json.loads(text)
        if saved["format"] > FORMAT:
            raise GrainlessError(f"{path} was made by a newer Grainless. Update to open it.")
        if saved["format"] < 3:
            saved["noise_estimator"] = dict(EARLY_NOISE_ESTIMATOR) if saved["meter"] else None
        runs = tuple(dict(run) for run in saved["training"])
        record = Record(saved["network"], saved["noise_estimator"], tuple(saved["tasks"]), runs)
        _ = record.takes_noise, record.summary
    except GrainlessError:
        raise
    except (SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
        raise GrainlessError(f"{path} is a damaged model file.") from error
    return record
