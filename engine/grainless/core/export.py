"""How results are saved. The command and the window's export dialog fill in the same value."""

import re
from dataclasses import dataclass

from grainless.core.checks import check_choice, check_range
from grainless.core.errors import GrainlessError
from grainless.core.settings import MAX_PIXELS

BITS = (8, 16)


@dataclass(frozen=True)
class ExportOptions:
    """None keeps what the input has, as far as the format can."""

    format: str | None = None
    """A key of `files.formats.FORMATS`."""
    quality: int | None = None
    """From 1 to 100, for the formats that lose detail."""
    bits: int | None = None
    longest_side: int | None = None
    """A larger result is shrunk to this many pixels. A smaller one is left as it is."""
    suffix: str = ""
    """Added to each name, before its ending."""
    keep_location: bool = True

    def __post_init__(self) -> None:
        if self.quality is not None:
            check_range("quality", self.quality, 1, 100)
        if self.bits is not None:
            check_choice("bit depth", self.bits, BITS)
        if self.longest_side is not None:
            check_range("longest side", self.longest_side, 1, MAX_PIXELS)
        if re.search(r'[\x00-\x1f<>:"/\\|?*]', self.suffix):
            raise GrainlessError(f"{self.suffix!r} cannot be part of a name. Use letters, digits and dashes.")
