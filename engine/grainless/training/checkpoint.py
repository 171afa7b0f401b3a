"""The file from which an interrupted run goes on."""

import ast
import io
import pickle
import re
from pathlib import Path
from typing import Any

import torch

from grainless.core.errors import GrainlessError
from grainless.files.writing import write_atomically
from grainless.models.record import EARLY_NOISE_ESTIMATOR
from grainless.models.stored import current_names

FORMAT = 2

_SHAPE = re.compile(r"\{'family'.*?\}")  # of the network, within a job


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
        if saved["format"] == 1:
            saved = _from_format_1(saved, job)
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
        SyntaxError,
    ) as error:
        raise GrainlessError(f"{path} is damaged. Delete it to start again.") from error
    return state


def _from_format_1(saved: dict[str, Any], job: str) -> dict[str, Any]:
    """Its base may have been trained again since, even in another shape.

    So the run goes on in the shape that it had, from its own weights, and its scores are taken anew.
    """
    state = saved["state"]
    weights, best = current_names(state["weights"]), current_names(state["best_weights"])
    has_estimator = any(name.startswith("noise_estimator.") for name in weights)
    shapes = {
        "network": ast.literal_eval(_SHAPE.findall(saved["job"])[0]),
        "noise_estimator": EARLY_NOISE_ESTIMATOR if has_estimator else None,
    }
    state |= {"shapes": shapes, "weights": weights, "best_weights": best, "first_weights": best}
    state["base_score"] = state["best_score"] = None
    jobs = job, re.sub("^gaussian ", "photo ", job)  # `photo` then held the white-noise network too
    is_same_job = _SHAPE.sub("", saved["job"]) in (_SHAPE.sub("", each) for each in jobs)
    return {"job": job if is_same_job else saved["job"], "state": state}
