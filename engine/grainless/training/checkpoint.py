"""The file from which an interrupted run goes on."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch

from grainless.core.errors import GrainlessError
from grainless.files.writing import write_atomically

FORMAT = 1


def save_checkpoint(path: Path, job: str, state: dict[str, Any]) -> None:
    file = io.BytesIO()
    torch.save({"format": FORMAT, "job": job, "state": state}, file)
    write_atomically(path, file.getvalue())


def read_checkpoint(path: Path, job: str) -> dict[str, Any]:
    """`job` names the data and the base model, so that no other run's state is taken up."""
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        if saved["format"] > FORMAT:
            raise GrainlessError(f"{path} was made by a newer Grainless. Update to resume it.")
        if saved["job"] != job:
            raise GrainlessError(
                f"{path} belongs to a run with other images or another base model. "
                "Delete it, or choose another output."
            )
        state: dict[str, Any] = saved["state"]
    except GrainlessError:
        raise
    except (
        pickle.UnpicklingError,
        OSError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise GrainlessError(f"{path} is damaged. Delete it to start again.") from error
    return state
