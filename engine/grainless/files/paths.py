"""Questions about a path that have an answer even for a link loop or a name that is too long."""

import os
import stat
from pathlib import Path


def status_of(path: Path) -> os.stat_result | None:
    """None where there is no file to be reached."""
    try:
        return path.stat()
    except (OSError, ValueError):
        return None


def is_folder(path: Path) -> bool:
    return (status := status_of(path)) is not None and stat.S_ISDIR(status.st_mode)


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))
