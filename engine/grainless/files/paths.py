"""Questions about a path that have an answer even for a link loop or a name that is too long."""

import os
import re
import stat
import sys
from pathlib import Path, PurePath

from grainless.core.errors import GrainlessError

LONGEST_NAME = 255
"""On every common file system: in bytes, or on Windows in characters."""

_SHORT_PATH = 248  # Windows' limit for a folder. That for a file is 260.
_EXTENDED, _EXTENDED_SHARE = "\\\\?\\", "\\\\?\\UNC\\"
_RESERVED = re.compile(
    r'(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)|[\x00-\x1f<>:"|?*]|[. ]$'
)


def reachable(path: Path) -> Path:
    """`path` as it is to be handed to the system. Windows takes a long one only in a form of its own."""
    if sys.platform == "win32" and len(whole := os.path.abspath(path)) >= _SHORT_PATH:  # noqa: PTH100
        return Path(extended(whole))
    return path


def extended(absolute: str) -> str:
    """The form of a Windows path that has no limit on its length."""
    if absolute.startswith((_EXTENDED, "\\\\.\\")):
        return absolute
    return _EXTENDED_SHARE + absolute[2:] if absolute.startswith("\\\\") else _EXTENDED + absolute


def check_name(target: Path) -> None:
    if sys.platform == "win32" and any(len(part) > LONGEST_NAME for part in target.parts):
        raise GrainlessError(f"{target} cannot be written, since its name is too long. Choose another.")
    if sys.platform == "win32" and is_reserved_on_windows(target):
        raise GrainlessError(f"{target} cannot be written, since Windows reserves that name. Choose another.")


def is_reserved_on_windows(path: PurePath) -> bool:
    """Whether Windows would take a part of it for a device, a hidden stream, a pattern or another name."""
    parts = path.parts[1:] if path.anchor else path.parts
    return any(part != ".." and _RESERVED.search(part) for part in parts)


def status_of(path: Path) -> os.stat_result | None:
    """None where there is no file to be reached."""
    try:
        return reachable(path).stat()
    except (OSError, ValueError):
        return None


def is_folder(path: Path) -> bool:
    return (status := status_of(path)) is not None and stat.S_ISDIR(status.st_mode)


def real_path(path: Path) -> Path:
    try:
        real = os.path.realpath(reachable(path))
    except OSError:  # Windows raises where a drive cannot give a file's final name
        real = os.path.abspath(path)  # noqa: PTH100
    if sys.platform == "win32":
        real = real.replace(_EXTENDED_SHARE, "\\\\", 1).removeprefix(_EXTENDED)
    return Path(real)
