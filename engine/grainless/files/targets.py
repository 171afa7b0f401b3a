"""Where results go, and under which names."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.core.export import ExportOptions
from grainless.core.jobs import Notify
from grainless.files.folders import search_folder
from grainless.files.formats import (
    FORMATS,
    default_format,
    format_named_by,
    kind_of,
    names_picture,
    suffix_for,
)
from grainless.files.jpeg_xl_header import read_header
from grainless.files.originals import Originals, folded
from grainless.files.paths import LONGEST_NAME, is_folder, reachable, real_path, status_of
from grainless.files.records import is_result

SUFFIX_BESIDE = "-restored"
"""Added to a result that lies beside its original, unless the user gives another."""


@dataclass(frozen=True)
class Pair:
    source: Path
    target: Path


def check_target(target: Path, originals: Originals, overwrite: bool) -> str:
    """The format that `target` names, if it may be written."""
    format = format_named_by(target)
    if format is None:
        endings = ", ".join(format.suffixes[0] for format in FORMATS.values())
        raise GrainlessError(f"{target} cannot be written. End its name with one of {endings}.")
    originals.check(target, overwrite)
    return format


def plan_targets(
    inputs: Sequence[Path],
    output: str | None,
    export: ExportOptions,
    notify: Notify,
    develops: Callable[[Path], bool] = lambda _: False,
) -> list[Pair]:
    """Each photo among `inputs`, which may be folders, with its place under `output`.

    With no `output`, each result goes beside its original. `develops` says whether the steps chosen for a
    RAW file need it developed, which rules out DNG.
    """
    folder = None if output is None else Path(output)
    if output and folder and not is_folder(folder):
        if names_picture(folder) and not output.endswith(("/", os.sep)):
            return [_single_pair(inputs, folder, export)]
        if status_of(folder):
            raise GrainlessError(f"{folder} is a file. Name a folder, or a picture to write.")

    suffix = export.suffix or ("" if folder else SUFFIX_BESIDE)
    pairs = []
    for source, place in _sources(inputs, folder, notify):
        format = export.format or _own_format(source, develops(source) or _needs_developing(export))
        parent = (folder / place if folder else source).parent
        pairs.append(Pair(source, parent / _name(source.stem, suffix + suffix_for(source, format))))
    return _name_apart(pairs)


def _single_pair(inputs: Sequence[Path], target: Path, export: ExportOptions) -> Pair:
    if len(inputs) > 1 or is_folder(inputs[0]):
        raise GrainlessError(f"Several photos cannot go into the one file {target}. Name a folder.")
    if export.format not in (None, check_target(target, Originals(), True)):
        raise GrainlessError(f"{target} is not a name for the {export.format} format. Change one of them.")
    return Pair(inputs[0], target)


def _sources(inputs: Sequence[Path], output: Path | None, notify: Notify) -> list[tuple[Path, Path]]:
    """Each photo once, with its place in the structure that the results keep."""
    places: dict[Path, tuple[Path, Path]] = {}
    several_folders = sum(map(is_folder, inputs)) > 1
    for path in inputs:
        if not is_folder(path):
            places.setdefault(path.absolute(), (path, Path(path.name)))
            continue
        found = search_folder(path)
        for remark in found.remarks:
            notify(remark)
        branch = Path(real_path(path).name if several_folders else "")
        for photo in found.photos:
            if not (output and _is_earlier_output(photo, path, output)):
                places.setdefault(photo.absolute(), (photo, branch / photo.relative_to(path)))
    if not places:
        raise GrainlessError(f"There are no photos in {', '.join(map(str, inputs))}.")
    return list(places.values())


def _is_earlier_output(photo: Path, folder: Path, output: Path) -> bool:
    """A folder of results is restored again, but not what an earlier run put into an `output` inside it."""
    output = real_path(output)
    return real_path(folder) in output.parents and output in real_path(photo).parents and is_result(photo)


def _needs_developing(export: ExportOptions) -> bool:
    return export.longest_side is not None or export.bits == 8


def _own_format(source: Path, is_developed: bool) -> str:
    format = format_named_by(source) or "png"
    with suppress(GrainlessError, OSError):  # opening it will report the cause
        kind = kind_of(source)
        is_float = kind == "jxl" and read_header(reachable(source).read_bytes()).is_float
        format = "tiff" if is_float else default_format(kind)
    return "tiff" if format == "dng" and is_developed else format


def _name(stem: str, ending: str) -> str:
    """With as much of `stem` as a file's name has room for."""
    while stem and len(os.fsencode(stem + ending)) > LONGEST_NAME:
        stem = stem[:-1]
    return stem + ending


def _name_apart(pairs: list[Pair]) -> list[Pair]:
    """Give each target a name of its own on any file system."""
    counts = Counter(folded(pair.target) for pair in pairs)
    taken = {name for name, count in counts.items() if count == 1}
    named = []
    for pair in pairs:
        target = wanted = pair.target
        if counts[folded(wanted)] > 1:
            # Only a file whose ending changes has it added, so the other keeps its whole name.
            old = "" if pair.source.suffix == wanted.suffix else f"_{pair.source.suffix[1:]}"
            target, number = wanted.with_name(_name(wanted.stem, old + wanted.suffix)), 1
            while folded(target) in taken:
                number += 1
                target = wanted.with_name(_name(wanted.stem, f"{old}_{number}{wanted.suffix}"))
            taken.add(folded(target))
        named.append(Pair(pair.source, target))
    return named
