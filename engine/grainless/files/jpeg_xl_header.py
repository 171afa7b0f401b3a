"""The facts in a JPEG XL header (ISO/IEC 18181-1) that its decoder's bindings do not pass on."""

from dataclasses import dataclass

from grainless.files.containers import boxes

SIGNATURE = b"\xff\x0a"
_HEADER_BYTES = 4096
_ALPHA, _SPOT_COLOUR, _COLOUR_FILTER = 0, 2, 5


@dataclass
class Header:
    is_animated: bool = False
    is_float: bool = False
    is_premultiplied: bool = False
    decodes_to_linear: bool = False
    """Whether it is lossy and has an ICC profile, which the decoder does not convert to."""


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        taken, self._value = self._value & ((1 << count) - 1), self._value >> count
        return taken

    def choose(self, *counts: int, offsets: tuple[int, ...] = (0, 0, 0, 0)) -> int:
        """Two bits pick one of four lengths, and what is added to the value."""
        choice = self.take(2)
        return offsets[choice] + self.take(counts[choice])

    def skip_size(self, small: tuple[int, ...] | None, large: tuple[int, ...]) -> None:
        is_small = self.take()
        for side in ("height", "width"):
            if side == "width" and self.take(3):  # a ratio stands for it
                break
            if is_small and small is None:
                self.take(5)
            else:
                self.choose(*(small if is_small and small else large))

    def is_float_depth(self) -> bool:
        is_float = self.take()
        self.choose(0, 0, 0, 6)
        self.take(4 * is_float)
        return bool(is_float)


def read_header(data: bytes) -> Header:
    start = 0
    if not data.startswith(SIGNATURE):
        starts = (
            box.start + 4 * (box.kind == b"jxlp") for box in boxes(data) if box.kind in (b"jxlc", b"jxlp")
        )
        start = next(starts, 0)
    bits, header = _Bits(data[start + 2 : start + _HEADER_BYTES]), Header()
    bits.skip_size(None, (9, 13, 18, 30))
    if bits.take():  # all is default
        return header
    if bits.take():
        bits.take(3)  # the orientation
        if bits.take():  # a size to show it at
            bits.skip_size(None, (9, 13, 18, 30))
        if bits.take():  # a preview
            bits.skip_size((0, 0, 5, 9), (6, 8, 10, 12))
        if bits.take():
            header.is_animated = True
            for timing in ((0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32)):
                bits.choose(*timing)
            bits.take()
    header.is_float = bits.is_float_depth()
    bits.take()
    for _ in range(bits.choose(0, 0, 4, 12, offsets=(0, 1, 2, 1))):  # extra channels
        if bits.take():  # plain alpha
            continue
        kind = bits.choose(0, 0, 4, 6, offsets=(0, 1, 2, 18))
        bits.is_float_depth()
        bits.choose(0, 0, 0, 3)
        bits.take(8 * bits.choose(0, 4, 5, 10, offsets=(0, 0, 16, 48)))  # its name
        if kind == _ALPHA:
            header.is_premultiplied |= bool(bits.take())
        elif kind == _SPOT_COLOUR:
            bits.take(64)
        elif kind == _COLOUR_FILTER:
            bits.choose(0, 2, 4, 8)
    is_lossy, is_srgb, has_profile = bits.take(), bits.take(), bits.take()
    header.decodes_to_linear = bool(is_lossy and not is_srgb and has_profile)
    return header
