"""What a model file says about itself, as JSON under the metadata key "grainless". No torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from grainless.core.errors import GrainlessError

FORMAT = 2
_KEY = "grainless"


class NoRecordError(GrainlessError):
    """The file is sound, but some other program wrote it."""


@dataclass(frozen=True)
class Record:
    network: dict[str, Any]
    """The arguments of `build_network`."""
    meter: bool
    tasks: tuple[str, ...]
    training: tuple[dict[str, Any], ...]
    specialist: bool = False
    """Whether there is a second network, and a judge. Format 1 never has them."""

    @property
    def takes_noise(self) -> bool:
        """Whether the network is told how noisy the picture is."""
        takes_level = self.network["family"] == "multiscale" or self.network["takes_level"]
        return bool(takes_level) and "denoise" in self.tasks

    @property
    def summary(self) -> str:
        if self.training:
            return f"Trained on {self.training[-1].get('data')}."
        kind = "colour" if self.network.get("channels", 3) == 3 else "grey"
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
        runs = tuple(dict(run) for run in saved["training"])
        specialist = saved["format"] > 1 and saved["specialist"]
        record = Record(saved["network"], saved["meter"], tuple(saved["tasks"]), runs, specialist)
        _ = record.takes_noise
    except GrainlessError:
        raise
    except (SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
        raise GrainlessError(f"{path} is a damaged model file.") from error
    return record
