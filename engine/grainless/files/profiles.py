"""ICC profiles for colour that a file describes in some other way."""

import re
import struct
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Curve = Callable[[Values], Values]
"""From stored values to light."""
Primaries = tuple[float, ...]
"""x and y of white, red, green and blue."""

SRGB_PRIMARIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_D50 = np.array([0.9642, 1, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def srgb_curve(values: Values) -> Values:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def _pq_curve(values: Values) -> Values:
    """SMPTE ST 2084, with 203 cd/m² as white."""
    root = values ** (1 / 78.84375)
    light: Values = (
        ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578) * 10000 / 203
    )
    return light


def _hlg_curve(values: Values) -> Values:
    """ITU-R BT.2100, with a signal of 75% as white."""
    bright = (np.exp((values - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(values <= 0.5, values**2 / 3, bright) / 0.265


def _shouldered(light: Values) -> Values:
    """For programs that know no HDR: what is over half of white is squeezed in under it."""
    return np.where(light > 0.5, 1 - 0.25 / light.clip(0.5), light)


# By their code points in ITU-T H.273. Any other is taken as sRGB's.
_PRIMARIES = {
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_CURVES: dict[int, Curve] = {
    8: lambda values: values,
    16: lambda values: _shouldered(_pq_curve(values)),
    18: lambda values: _shouldered(_hlg_curve(values)),
}
HDR_TRANSFERS = (16, 18)
_CODE_POINTS = re.compile(rb"cicp\0\0\0\0(.)(.)\0[\0\1]", re.DOTALL)


def hdr_code_points(icc: bytes) -> tuple[int, int] | None:
    """The primaries and the transfer that a profile states, if that is PQ or HLG."""
    found = _CODE_POINTS.search(icc)
    return (found[1][0], found[2][0]) if found and found[2][0] in HDR_TRANSFERS else None


def profile_for_code_points(primaries: int, transfer: int, grey: bool) -> bytes | None:
    """None where the colour is sRGB, which needs no profile."""
    if primaries not in _PRIMARIES and transfer not in _CURVES:
        return None
    curve = _CURVES.get(transfer, srgb_curve)
    points = {b"cicp": b"cicp" + bytes([0, 0, 0, 0, primaries % 256, transfer % 256, 0, 1])}
    name = f"H.273 primaries {primaries}, transfer {transfer}"
    return build_profile(name, _PRIMARIES.get(primaries, SRGB_PRIMARIES), curve, grey, points)


def build_profile(
    name: str, primaries: Primaries, curve: Curve, grey: bool = False, extra: dict[bytes, bytes] | None = None
) -> bytes:
    """A display profile of a matrix and one curve."""
    x, y = np.reshape(primaries, (4, 2)).T
    white, *colours = np.stack([x, y, 1 - x - y], 1)
    white, matrix = white / white[1], np.stack(colours, 1)
    adapt = np.linalg.inv(_BRADFORD) @ np.diag((_BRADFORD @ _D50) / (_BRADFORD @ white)) @ _BRADFORD
    matrix = adapt @ matrix * np.linalg.solve(matrix, white)

    def fixed(values: Values) -> bytes:
        return np.rint(values * 65536).astype(">i4").tobytes()

    def text(words: str) -> bytes:
        encoded = words.encode("utf-16-be")
        return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(encoded), 28) + encoded

    table = np.rint(curve(np.linspace(0, 1, 1024)).clip(0, 1) * 65535).astype(">u2")
    tone = struct.pack(">4s4xI", b"curv", len(table)) + table.tobytes()
    tags = {b"desc": text(name), b"cprt": text("No copyright"), b"wtpt": b"XYZ \0\0\0\0" + fixed(_D50)}
    if grey:
        tags[b"kTRC"] = tone
    else:
        tags |= {b"chad": b"sf32\0\0\0\0" + fixed(adapt), **(extra or {})}
        for letter, column in zip((b"r", b"g", b"b"), matrix.T, strict=True):
            tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + fixed(column), letter + b"TRC": tone}

    start, index, body = 132 + 12 * len(tags), b"", b""
    for signature, data in tags.items():
        index += struct.pack(">4sII", signature, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    kinds = (b"mntr", b"GRAY" if grey else b"RGB ", b"XYZ ")
    head = struct.pack(">I4xI4s4s4s3H6x4s28x", start + len(body), 0x04400000, *kinds, 2022, 1, 1, b"acsp")
    return (head + fixed(_D50)).ljust(128, b"\0") + len(tags).to_bytes(4) + index + body
