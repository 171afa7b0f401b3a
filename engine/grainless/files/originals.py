"""The files that a job reads or was pointed at, none of which is ever written over."""

import filecmp
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.files.folders import pictures_in
from grainless.files.paths import check_name, is_folder, reachable, real_path, status_of


class Originals:
    """A folder among `paths` stands for every picture in and below it.

    Some network drives give every file the inode number 0, or give one number to several. So a number
    alone never decides: a file is an original by its real path, or by its size, time and contents.
    """

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._by_size: dict[int, list[tuple[Path, os.stat_result]]] = defaultdict(list)
        self._real_paths: set[Path] = set()
        for path in paths:
            for file in pictures_in(path) if is_folder(path) else [path]:
                real = real_path(file)
                self._real_paths.add(real)
                if status := status_of(real):
                    self._by_size[status.st_size].append((real, status))

    def __contains__(self, path: Path) -> bool:
        real = real_path(path)
        if real in self._real_paths:
            return True
        status = status_of(real)
        return status is not None and any(
            _is_one_file(real, status, *known) for known in self._by_size.get(status.st_size, ())
        )

    def check(self, target: Path, overwrite: bool) -> None:
        """Refuse to write to an original, or to any other file that exists unless `overwrite` is set."""
        check_name(target)
        if status_of(real_path(target)) is None:
            return
        if target in self:
            raise GrainlessError(
                f"{target} is an original, and is never written over. Choose another name or folder."
            )
        if is_folder(target):
            raise GrainlessError(f"{target} is a folder. Choose another name.")
        if not overwrite:
            raise GrainlessError(f"{target} already exists. Choose another name, or allow overwriting.")


def folded(path: Path) -> str:
    """Equal for paths that some file system takes for one."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _is_one_file(first: Path, status: os.stat_result, second: Path, other: os.stat_result) -> bool:
    """For two files of one size: hard links, two spellings of a name, or two mounts of a drive."""
    numbers_differ = 0 != status.st_ino != other.st_ino != 0
    if status.st_mtime_ns != other.st_mtime_ns or (numbers_differ and folded(first) != folded(second)):
        return False
    try:
        return filecmp.cmp(reachable(first), reachable(second), shallow=False)
    except OSError:  # what cannot be compared is kept
        return True
