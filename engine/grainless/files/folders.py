"""Finding the photos in a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grainless.core.jobs import Notify
from grainless.files.formats import SUFFIXES, names_picture
from grainless.files.paths import is_folder, reachable, real_path
from grainless.files.records import is_result

_MOST_NAMED = 10


@dataclass(frozen=True)
class Found:
    photos: list[Path]
    remarks: list[str]
    """Sentences on what was skipped."""


def pictures_in(folder: Path, notify: Notify = lambda _: None) -> list[Path]:
    """Every file with a picture's ending in and below `folder`, supported or not, apart from hidden ones."""
    top = real_path(folder)
    seen = {top, *top.parents}

    def below(parent: Path) -> Iterator[Path]:
        try:
            entries = sorted(
                parent / e.name for e in reachable(parent).iterdir() if not e.name.startswith(".")
            )
        except OSError as error:
            notify(f"Skipped {parent}: {error.strerror}.")
            return
        for entry in entries:
            if not is_folder(entry):
                if names_picture(entry):
                    yield entry
                continue
            real = real_path(entry)
            # A link to somewhere inside is left, so that those photos are found under their own names.
            if real not in seen and not (reachable(entry).is_symlink() and top in real.parents):
                seen.add(real)
                yield from below(entry)

    return list(below(folder))


def photos_in(folder: Path) -> list[Path]:
    """The pictures in and below `folder` that Grainless can open, by their endings."""
    return [path for path in pictures_in(folder) if path.suffix.lower() in SUFFIXES]


def search_folder(folder: Path) -> Found:
    """The photos to restore. Earlier results are left out, unless the folder holds nothing else."""
    remarks: list[str] = []
    photos, unsupported = [], []
    for path in pictures_in(folder, remarks.append):
        if path.suffix.lower() in SUFFIXES:
            photos.append(path)
        else:
            unsupported.append(path)
    if unsupported:
        names = [str(path.relative_to(folder)) for path in unsupported[:_MOST_NAMED]]
        if len(unsupported) > _MOST_NAMED:
            names.append(f"and {len(unsupported) - _MOST_NAMED} more")
        count = _counted(len(unsupported), "picture")
        remarks.append(f"Skipped {count} of an unsupported format in {folder}: {', '.join(names)}.")
    wanted = [path for path in photos if not is_result(path)] or photos
    if len(wanted) < len(photos):
        remarks.append(f"Left out {_counted(len(photos) - len(wanted), 'earlier result')} in {folder}.")
    return Found(wanted, remarks)


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
