"""Which models there are: the bundled ones, and those in the user's folder. No torch."""

import os
import re
from itertools import count
from pathlib import Path

import platformdirs

import grainless_resources
from grainless.core.errors import GrainlessError, about
from grainless.core.settings import ModelName
from grainless.files.originals import Originals
from grainless.files.writing import write_atomically
from grainless.models.entry import Entry, Group
from grainless.models.record import Record, read_record
from grainless.models.stored import SECOND, Stored, has_two_networks

SUFFIX = ".safetensors"
WEIGHTS_SUFFIXES = (SUFFIX, ".pth", ".pt", ".ckpt", ".mat")
SPECIALISTS = "dncnn-s"
"""Stands for whichever `dncnn-s<σ>` or `authors-dncnn-s<σ>` model is nearest the noise level."""

_BUNDLED = "bundled:"
_RESERVED = ("photo", "deblock", "upscale")  # no release has let a user's model take these

# By name, each bundled model's title and purpose.
_DEFAULTS = {
    "photo": ("Camera noise", "Camera and phone noise, film grain and scans, in colour or grey."),
    "raw": ("RAW sensor noise", "A sensor's noise, removed as the RAW file is demosaiced."),
    "gaussian": ("White noise", "Even, white Gaussian noise, in colour or grey."),
    "deblock": ("JPEG damage", "Blocks and ringing from JPEG compression."),
    "sharpen": ("Blur", "Soft lenses, slight misfocus and small shake."),
    "upscale": ("Faithful", "Enlarges 2, 3 or 4 times, and calms mild noise and JPEG damage."),
}
_PAPER = {
    **{
        f"{SPECIALISTS}{sigma}": (
            f"DnCNN-S, σ {sigma}",
            f"The paper's DnCNN-S: grey, for Gaussian noise of σ {sigma}.",
        )
        for sigma in (15, 25, 50)
    },
    "dncnn-b": ("DnCNN-B", "The paper's DnCNN-B: grey, for Gaussian noise up to σ 55."),
    "cdncnn-b": ("CDnCNN-B", "The paper's CDnCNN-B: colour, for Gaussian noise up to σ 55."),
    "dncnn-3": ("DnCNN-3", "The paper's DnCNN-3: grey, for Gaussian noise, JPEG damage and upscaling."),
}
SPECIALISTS_ENTRY = Entry(
    SPECIALISTS,
    "DnCNN-S, nearest level",
    "The paper's DnCNN-S that is nearest the noise level.",
    Group.PAPER,
    ("denoise",),
    takes_noise=True,
    bundled=True,
)


def user_folder() -> Path:
    chosen = os.environ.get("GRAINLESS_HOME")
    return Path(chosen or platformdirs.user_data_path("grainless", appauthor=False))


def is_weights_file(path: Path) -> bool:
    return path.suffix.lower() in WEIGHTS_SUFFIXES


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob(f"*{SUFFIX}"))}


def _own_files() -> dict[str, Path]:
    return {name: path for name, path in _files_in(user_folder() / "models").items() if name not in _RESERVED}


def bundled_name(name: str) -> str:
    """What a bundled model is called here. A user's model keeps a name that a later release bundles."""
    return _BUNDLED + name if name in _own_files() else name


def _files() -> dict[str, Path]:
    own, bundled = _own_files(), _files_in(grainless_resources.MODELS)
    return {_BUNDLED + name if name in own else name: path for name, path in bundled.items()} | own


def _specialists() -> dict[int, str]:
    """By σ. Where there are two, the one that is not the authors' comes later, and wins."""
    pattern = rf"(?:authors-)?{SPECIALISTS}(\d+)"
    return {int(found[1]): name for name in sorted(_files()) if (found := re.fullmatch(pattern, name))}


def nearest_specialist(noise: float) -> str:
    specialists = _specialists()
    return specialists[min(specialists, key=lambda sigma: abs(sigma - noise))]


def entry_for(name: str, stored: Stored, record: Record) -> Entry:
    bundled, title, purpose = stored.path.parent == grainless_resources.MODELS, name, record.summary
    if bundled:
        group = Group.PAPER if stored.name in _PAPER else Group.DEFAULT
        title, purpose = (_DEFAULTS | _PAPER).get(stored.name, (title, purpose))
    elif record.training:
        group = Group.OWN
    else:
        group = Group.PAPER if name.startswith("authors-") else Group.IMPORTED
    if stored.second:
        purpose = f"The network for white noise that {stored.path.stem} holds."
    can_be_tuned = record.can_be_tuned
    return Entry(
        name, title, purpose, group, record.tasks, record.takes_noise, record.raw_only, bundled, can_be_tuned
    )


def list_models() -> list[Entry]:
    """Group by group. A file that cannot be read is listed with no tasks, and the reason."""
    entries = [SPECIALISTS_ENTRY]
    for name, path in _files().items():
        try:
            record = read_record(path)
        except GrainlessError as error:
            bundled = path.parent == grainless_resources.MODELS
            entries.append(Entry(name, name, str(error), Group.IMPORTED, bundled=bundled))
            continue
        entries.append(entry_for(name, Stored(path), record))
        if has_two_networks(path):
            entries.append(entry_for(name + SECOND, Stored(path, second=True), record))

    def order(entry: Entry) -> tuple[int, int, str]:
        rank = [*_DEFAULTS, name := entry.name.removeprefix(_BUNDLED)].index(name) if entry.bundled else 99
        return list(Group).index(entry.group), rank, entry.name

    return sorted(entries, key=order)


def models_for(task: str, is_raw: bool = False) -> list[Entry]:
    return [entry for entry in list_models() if entry.serves(task, is_raw)]


def _named(name: str) -> Stored | None:
    files = {_BUNDLED + stem: path for stem, path in _files_in(grainless_resources.MODELS).items()} | _files()
    if name in files:
        return Stored(files[name])
    path = files.get(name.removesuffix(SECOND))
    return Stored(path, second=True) if path and has_two_networks(path) else None


def find_model(model: ModelName) -> Stored:
    """What a model's name, or a file's path, stands for."""
    if isinstance(model, str) and (stored := _named(model)):
        return stored
    first = Path(os.fspath(model).removesuffix(SECOND))
    if first != Path(model) and has_two_networks(first):
        return Stored(first, second=True)
    if Path(model).is_file():
        return Stored(Path(model))
    names = ", ".join(sorted(_files()))
    raise GrainlessError(f"{model} is neither a file nor a model. The models are {names}.")


def _is_taken(name: str) -> bool:
    return name.casefold() in {taken.casefold() for taken in (*_files(), *_DEFAULTS, SPECIALISTS)}


def _own_path(name: str) -> Path:
    return user_folder() / "models" / f"{name}{SUFFIX}"


def place_for(name: str) -> Path:
    """Where a new model of this name goes. It never takes another's place."""
    if not re.fullmatch(r'[^\x00-\x1f<>:"/\\|?*.\s][^\x00-\x1f<>:"/\\|?*]{0,79}', name):
        raise GrainlessError(f"{name!r} cannot be a model's name. Use letters, digits and dashes.")
    if _is_taken(name):
        raise GrainlessError(f"There is already a model called {name}. Choose another name.")
    return _own_path(name)


def place_for_second(name: str) -> Path:
    """Where the second network of the model `name` goes, to have a file of its own."""
    names = (f"{name}-gaussian-{number}" if number > 1 else f"{name}-gaussian" for number in count(1))
    return _own_path(next(name for name in names if not _is_taken(name)))


def export_model(name: str, target: Path) -> None:
    stored = find_model(name)
    Originals([stored.path]).check(target, overwrite=True)
    write_atomically(target, stored.as_file())


def rename_model(name: str, new_name: str) -> None:
    place = place_for(new_name)
    path = _file_of_its_own(name)
    with about(path):
        path.rename(place)


def remove_model(name: str) -> None:
    path = _file_of_its_own(name)
    with about(path):
        path.unlink()


def _file_of_its_own(name: str) -> Path:
    """The file of a user's model. One that holds two is split first, so that the other model stays."""
    stored = _named(name)
    if stored is None:
        raise GrainlessError(f"There is no model called {name}.")
    if stored.path.parent == grainless_resources.MODELS:
        raise GrainlessError(f"{name} comes with Grainless, and cannot be changed or removed.")
    if not has_two_networks(stored.path):
        return stored.path
    second = place_for_second(stored.path.stem)
    write_atomically(second, Stored(stored.path, second=True).as_file())
    write_atomically(stored.path, Stored(stored.path).as_file())
    return second if stored.second else stored.path
