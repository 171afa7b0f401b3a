"""Which models there are: the bundled ones, and those in the user's folder. No torch."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs

import grainless_resources
from grainless.core.errors import GrainlessError, about
from grainless.core.settings import DEFAULT_MODELS, ModelName
from grainless.files.writing import write_atomically
from grainless.models.record import read_record

SUFFIX = ".safetensors"
SPECIALISTS = "dncnn-s"
"""Stands for whichever `dncnn-s<σ>` or `authors-dncnn-s<σ>` model is nearest the noise level."""

_PURPOSES = {
    "photo": "Camera and phone noise, film grain and scans, in colour or grey.",
    "deblock": "Blocks and ringing from JPEG compression.",
    "upscale": "Enlarges 2, 3 or 4 times, and calms mild noise and JPEG damage.",
    **{
        f"{SPECIALISTS}{sigma}": f"The paper's DnCNN-S: grey, for Gaussian noise of σ {sigma}."
        for sigma in (15, 25, 50)
    },
    "dncnn-b": "The paper's DnCNN-B: grey, for Gaussian noise up to σ 55.",
    "cdncnn-b": "The paper's CDnCNN-B: colour, for Gaussian noise up to σ 55.",
    "dncnn-3": "The paper's DnCNN-3: grey, for Gaussian noise, JPEG damage and upscaling.",
}


@dataclass(frozen=True)
class Entry:
    name: str
    tasks: tuple[str, ...]
    takes_noise: bool
    purpose: str
    bundled: bool = False

    def check_task(self, task: str) -> None:
        if task not in self.tasks:
            raise GrainlessError(
                f"The model {self.name} is for {' and '.join(self.tasks)}, not for {task}. "
                "Choose another task or model."
            )


SPECIALISTS_ENTRY = Entry(
    SPECIALISTS, ("denoise",), True, "The paper's specialist nearest the noise level.", True
)


def user_folder() -> Path:
    chosen = os.environ.get("GRAINLESS_HOME")
    return Path(chosen or platformdirs.user_data_path("grainless", appauthor=False))


def _files() -> dict[str, Path]:
    """A user's model keeps its name if a later release bundles one so called. Only the defaults win."""
    bundled, own = (
        {path.stem: path for path in sorted(folder.glob(f"*{SUFFIX}"))}
        for folder in (grainless_resources.MODELS, user_folder() / "models")
    )
    return bundled | own | {name: path for name, path in bundled.items() if name in DEFAULT_MODELS.values()}


def _specialists() -> dict[int, str]:
    """By σ. Where there are two, the one that is not the authors' comes later, and wins."""
    pattern = rf"(?:authors-)?{SPECIALISTS}(\d+)"
    return {int(found[1]): name for name in sorted(_files()) if (found := re.fullmatch(pattern, name))}


def nearest_specialist(noise: float) -> str:
    specialists = _specialists()
    return specialists[min(specialists, key=lambda sigma: abs(sigma - noise))]


def list_models() -> list[Entry]:
    """Bundled models first. A file that cannot be read is listed with no tasks, and the reason."""
    entries = [SPECIALISTS_ENTRY]
    for name, path in _files().items():
        bundled = path.parent == grainless_resources.MODELS
        try:
            record = read_record(path)
        except GrainlessError as error:
            entries.append(Entry(name, (), False, str(error), bundled))
            continue
        purpose = _PURPOSES.get(name, record.summary) if bundled else record.summary
        entries.append(Entry(name, record.tasks, record.takes_noise, purpose, bundled))
    return sorted(
        entries, key=lambda entry: (not entry.bundled, entry.name not in DEFAULT_MODELS.values(), entry.name)
    )


def find_model(model: ModelName) -> Path:
    """The file behind a model's name, or the path itself."""
    files = _files()
    if isinstance(model, str) and model in files:
        return files[model]
    if Path(model).is_file():
        return Path(model)
    raise GrainlessError(f"{model} is neither a file nor a model. The models are {', '.join(sorted(files))}.")


def place_for(name: str) -> Path:
    """Where a new model of this name goes. It never takes another's place."""
    if not re.fullmatch(r'[^\x00-\x1f<>:"/\\|?*.\s][^\x00-\x1f<>:"/\\|?*]{0,79}', name):
        raise GrainlessError(f"{name!r} cannot be a model's name. Use letters, digits and dashes.")
    if name.casefold() in {taken.casefold() for taken in (*_files(), SPECIALISTS)}:
        raise GrainlessError(f"There is already a model called {name}. Choose another name.")
    return user_folder() / "models" / f"{name}{SUFFIX}"


def export_model(name: str, target: Path) -> None:
    path = find_model(name)
    with about(path):
        data = path.read_bytes()
    write_atomically(target, data)


def rename_model(name: str, new_name: str) -> None:
    path, place = _own_file(name), place_for(new_name)
    with about(path):
        path.rename(place)


def remove_model(name: str) -> None:
    path = _own_file(name)
    with about(path):
        path.unlink()


def _own_file(name: str) -> Path:
    path = _files().get(name)
    if path is None:
        raise GrainlessError(f"There is no model called {name}.")
    if path.parent == grainless_resources.MODELS:
        raise GrainlessError(f"{name} comes with Grainless, and cannot be changed or removed.")
    return path
