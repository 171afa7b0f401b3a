"""Where results may be written. An input is never written over."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.files.formats import (
    FORMATS,
    SUFFIXES,
    default_format,
    format_named_by,
    kind_of,
    photos_in,
    suffix_for,
)

_OTHER_PICTURES = (".gif", ".jxl", ".jp2", ".psd", ".pdf", ".exr", ".tga", ".ppm", ".pgm")


@dataclass(frozen=True)
class Pair:
    source: Path
    target: Path


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file: its links, and its other letter cases."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def check_target(target: Path, inputs: set[tuple[int, int] | None], overwrite: bool) -> str:
    """The format that `target` names, if it may be written. `inputs` holds identities."""
    format = format_named_by(target)
    if format is None:
        endings = ", ".join(format.suffixes[0] for format in FORMATS.values())
        raise GrainlessError(f"{target} cannot be written. End its name with one of {endings}.")
    found = identity(target)
    if found and found in inputs:
        raise GrainlessError(
            f"{target} is an original, and is never written over. Choose another name or folder."
        )
    if found and not overwrite:
        raise GrainlessError(f"{target} already exists. Choose another name, or allow overwriting.")
    return format


def plan_targets(inputs: Sequence[Path], output: str, format: str | None) -> list[Pair]:
    """Each photo among `inputs`, which may be folders, with its place under `output`."""
    target = Path(output)
    names_picture = target.suffix.lower() in (*SUFFIXES, *_OTHER_PICTURES)
    if names_picture and not output.endswith(("/", os.sep)) and not target.is_dir():
        if len(inputs) > 1 or inputs[0].is_dir():
            raise GrainlessError(f"Several photos cannot go into the one file {target}. Name a folder.")
        if format not in (None, check_target(target, set(), True)):
            raise GrainlessError(f"{target} is not a name for the {format} format. Change one of them.")
        return [Pair(inputs[0], target)]
    if target.exists() and not target.is_dir():
        raise GrainlessError(f"{target} is a file. Name a folder, or a picture to write.")

    places: dict[Path, tuple[Path, Path]] = {}
    several_folders = sum(path.is_dir() for path in inputs) > 1
    for path in inputs:
        if not path.is_dir():
            places.setdefault(path.absolute(), (path, Path(path.name)))
            continue
        # Results of an earlier run, in a folder inside this one, are not photos to restore.
        holds_results = path.resolve() in target.resolve().parents
        found = [
            p for p in photos_in(path) if not (holds_results and target.resolve() in p.resolve().parents)
        ]
        for photo in found:
            place = Path(path.resolve().name * several_folders) / photo.relative_to(path)
            places.setdefault(photo.absolute(), (photo, place))
    if not places:
        raise GrainlessError(f"There are no photos in {', '.join(map(str, inputs))}.")
    return _name_apart([Pair(source, target / place) for source, place in places.values()], format)


def _name_apart(pairs: list[Pair], format: str | None) -> list[Pair]:
    """Give each target its format's ending, and a name of its own on any file system."""
    wanted = [
        pair.target.with_suffix(suffix_for(pair.source, format or _own_format(pair.source))) for pair in pairs
    ]
    counts = Counter(str(target).casefold() for target in wanted)
    taken = {name for name, count in counts.items() if count == 1}
    named = []
    for pair, target in zip(pairs, wanted, strict=True):
        if counts[str(target).casefold()] > 1:
            # Only a file whose ending changes has it added, so the other keeps its whole name.
            old = pair.source.suffix
            stem = target.stem if old == target.suffix else f"{target.stem}_{old[1:]}"
            target, number = target.with_stem(stem), 1
            while str(target).casefold() in taken:
                number += 1
                target = target.with_stem(f"{stem}_{number}")
            taken.add(str(target).casefold())
        named.append(Pair(pair.source, target))
    return named


def _own_format(source: Path) -> str:
    with suppress(GrainlessError, OSError):  # opening it will report the cause
        return default_format(kind_of(source))
    return format_named_by(source) or "png"
