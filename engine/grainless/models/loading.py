"""From a model's name, or any weights file, to a `Model`."""

import copy
from functools import lru_cache
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.core.settings import ModelName
from grainless.files.writing import write_atomically
from grainless.models import catalog
from grainless.models.entry import Entry
from grainless.models.file import read_model, save_model
from grainless.models.foreign import is_safetensors, possible_tasks, read_foreign
from grainless.models.model import Model
from grainless.models.record import NoRecordError
from grainless.models.stored import Stored, has_two_networks


def load_model(model: ModelName) -> Model:
    """The result is shared between callers: copy it before changing it."""
    stored = catalog.find_model(model)
    status = stored.path.stat()
    return _load(stored.path.absolute(), stored.second, status.st_ino, status.st_mtime_ns, status.st_size)


def describe_model(model: ModelName) -> Entry:
    if model == catalog.SPECIALISTS:
        return catalog.SPECIALISTS_ENTRY
    found = load_model(model)
    return catalog.entry_for(found.name, catalog.find_model(model), found.record)


@lru_cache(maxsize=8)
def _load(path: Path, second: bool, *_version: int) -> Model:
    with about(path):
        ours = is_safetensors(path)
    try:
        model = read_model(path, second) if ours else read_foreign(path)
    except NoRecordError:
        model = read_foreign(path)
    if not all(tensor.isfinite().all() for tensor in model.state_dict().values()):
        raise GrainlessError(f"{path} is damaged: some of its weights are not numbers.")
    return model


def import_model(path: Path, name: str | None = None, tasks: tuple[str, ...] | None = None) -> str:
    """Copy a weights file into the user's models, and return its name there.

    `tasks` are the steps that it is to serve, if not all that it could.
    """
    place, model = catalog.place_for(name or path.stem), copy.copy(load_model(path))
    possible = possible_tasks(model.network)
    for task in tasks or ():
        if task not in possible:
            raise GrainlessError(f"{path} can serve {' or '.join(possible)}, but not {task}.")
    model.tasks = tasks or model.tasks
    save_model(model, place)
    if has_two_networks(path):
        write_atomically(catalog.place_for_second(place.stem), Stored(path, second=True).as_file())
    return place.stem
