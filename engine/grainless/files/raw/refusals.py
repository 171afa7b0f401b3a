"""Why a RAW file cannot be opened."""

from grainless.core.errors import GrainlessError
from grainless.files.directories import Directory
from grainless.files.raw import dng_tags as dng


def unsupported(what: str) -> GrainlessError:
    return GrainlessError(f"{what} is not supported. Convert the file with Adobe DNG Converter, or to TIFF.")


def cut_short() -> GrainlessError:
    return GrainlessError("The RAW file is cut short. Copy it from the camera's card again.")


def ends_beyond(directory: Directory, length: int) -> bool:
    """Whether its picture runs past the end of a file of this length."""
    return any(
        start + size > length
        for starts, sizes in ((dng.STRIP_STARTS, dng.STRIP_SIZES), (dng.TILE_STARTS, dng.TILE_SIZES))
        for start, size in zip(directory.numbers(starts), directory.numbers(sizes), strict=False)
    )
