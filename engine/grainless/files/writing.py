"""Writing a file so that it appears whole or not at all."""

import os
import secrets
from pathlib import Path

from grainless.core.errors import GrainlessError


def write_atomically(path: Path, data: bytes | bytearray) -> None:
    # Not tempfile, whose files only their owner can read.
    partial = path.parent / f".grainless-{secrets.token_hex(6)}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise GrainlessError(f"{path} could not be written: {error.strerror}.") from error
