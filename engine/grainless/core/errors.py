"""The one exception that a user can cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class GrainlessError(ValueError):
    """Carries a sentence for the user: the file, the cause and what to do."""


def cause_of(error: Exception) -> str:
    """A library's error in a few words, to go in brackets."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Name `path` in any error that the block raises for the user."""
    try:
        yield
    except GrainlessError as error:
        raise GrainlessError(f"{path}: {error}") from error
    except OSError as error:
        raise GrainlessError(f"{path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise GrainlessError(f"{path}: There is not enough memory for it.") from error
