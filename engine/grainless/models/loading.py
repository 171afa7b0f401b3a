"""From a model's name, or any weights file, to a `Model`."""

import copy
from functools import lru_cache
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.core.settings import ModelName
from grainless.models.catalog import (
    SPECIALISTS,
    SPECIALISTS_ENTRY,
    Entry,
    find_model,
    place_for,
)
from grainless.models.file import read_model, save_model
from grainless.models.foreign import is_safetensors, read_foreign
from grainless.models.model import Model
from grainless.models.record import NoRecordError


def load_model(model: ModelName) -> Model:
    """The result is shared between callers: copy it before changing it."""
    path = find_model(model)
    status = path.stat()
    return _load(path.absolute(), status.st_ino, status.st_mtime_ns, status.st_size)


def describe_model(model: ModelName) -> Entry:
    if model == SPECIALISTS:
        return SPECIALISTS_ENTRY
    found = load_model(model)
    return Entry(found.name, found.tasks, found.takes_noise, found.record.summary)


@lru_cache(maxsize=6)
def _load(path: Path, *_version: int) -> Model:
    with about(path):
        ours = is_safetensors(path)
    try:
        model = read_model(path) if ours else read_foreign(path)
    except NoRecordError:
        model = read_foreign(path)
    if not all(tensor.isfinite().all() for tensor in model.state_dict().values()):
        raise GrainlessError(f"{path} is damaged: some of its weights are not numbers.")
    return model


def import_model(path: Path, name: str | None = None, tasks: tuple[str, ...] | None = None) -> str:
    """Copy a weights file into the user's models, and return its name there."""
    place, model = place_for(name or path.stem), copy.deepcopy(load_model(path))
    model.tasks = tasks or model.tasks
    save_model(model, place)
    return place.stem
