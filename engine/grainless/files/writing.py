"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import time
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.files.paths import check_name, reachable

_PAUSES = (0.05, 0.2, 0.5, 0)  # seconds


def write_atomically(path: Path, data: bytes | bytearray) -> None:
    check_name(path)
    # Not tempfile, whose files only their owner can read.
    partial = reachable(path.parent / f".grainless-{secrets.token_hex(6)}.part")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise GrainlessError(f"{path} could not be written: {error.strerror}.") from error


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while another program has either file open. A virus scanner soon lets go."""
    for pause in _PAUSES:
        try:
            partial.replace(reachable(path))
            return
        except PermissionError:
            time.sleep(pause)
    raise GrainlessError(
        f"{path} could not be replaced. Close any program that has it open, or allow changes to it."
    )
