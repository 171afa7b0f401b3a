"""RAW files that the tests make for themselves."""

import struct

import numpy as np
import rawpy
import tifffile

from grainless.core.mosaics import BAYER, site_colours
from scenes import scene

BLACK, WHITE = 512, 16383
BALANCE = np.array([2.2, 1, 1.5])
XYZ_TO_CAMERA = [0.7, -0.2, -0.06, -0.5, 1.3, 0.25, -0.1, 0.17, 0.65]


def light(height=96, width=128, seed=0):
    """What a camera's three colours see of a scene."""
    linear = (scene(height, width, seed) / 255) ** 2.2
    return (0.7 * linear + 0.3 * linear.mean(2, keepdims=True)) / 2 / BALANCE


def filtered(rgb, pattern=BAYER):
    return np.take_along_axis(rgb, site_colours(pattern, *rgb.shape[:2])[..., None], 2)


def shot(samples, electron=1e-3, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.poisson(samples / electron) + rng.normal(0, 2, samples.shape)) * electron


def counts(samples):
    return (samples * (WHITE - BLACK) + BLACK).round().clip(0, WHITE).astype(np.uint16)


def fractions(values):
    return [part for value in np.ravel(values) for part in (round(value * 10000), 10000)]


def write_dng(path, samples, pattern=BAYER, tags=None, **how):
    """`samples` are H×W×C, as light or as stored. `tags` have a type and values, or None to leave one out."""
    known = {
        271: ("s", "Maker"),
        272: ("s", "Camera"),
        50706: ("B", (1, 4, 0, 0)),
        50708: ("s", "Maker Camera"),
        50714: ("H", [BLACK]),  # given one for each channel, LibRaw darkens a linear DNG
        50717: ("H", [WHITE]),
    }
    if pattern:
        known |= {33421: ("H", np.shape(pattern)), 33422: ("B", np.ravel(pattern).tolist())}
    if pattern or samples.shape[2] > 1:
        known |= {50721: ("2i", fractions(XYZ_TO_CAMERA)), 50728: ("2I", fractions(1 / BALANCE))}
        known[50778] = ("H", [21])
    extra = [
        (tag, field[0], 0 if field[0] == "s" else len(field[1]) // len(field[0]), field[1])
        for tag, field in (known | (tags or {})).items()
        if field
    ]
    stored = counts(samples) if samples.dtype == float else samples
    kind = {"photometric": 32803 if pattern else 34892, "subfiletype": 0, "metadata": None}
    if stored.shape[2] > 1:
        kind["planarconfig"] = "contig"
    elif not pattern:  # tifffile writes no LinearRaw of one channel
        kind["photometric"] = 1
    data = stored.squeeze(2) if stored.shape[2] == 1 else stored
    tifffile.imwrite(path, **{"data": data, "extratags": extra} | kind | how)
    if kind["photometric"] == 1:
        with tifffile.TiffFile(path, mode="r+") as file:
            file.pages[0].tags[262].overwrite(34892)
    return path


def opcode_list(*opcodes):
    """Each is a number and a body, and then its flags if it has any."""
    parts = (
        struct.pack(">4I", kind, 0x01030000, sum(flags), len(body)) + body for kind, body, *flags in opcodes
    )
    return "B", len(opcodes).to_bytes(4) + b"".join(parts)


def stored_light(path):
    """Of a DNG that Grainless wrote."""
    with tifffile.TiffFile(path) as file:
        return np.atleast_3d(file.pages[0].pages[0].asarray()) / 65535


def by_libraw(path):
    """Linear light in a wide gamut, at a fixed exposure."""
    with rawpy.imread(str(path)) as raw:
        fixed = {"use_camera_wb": True, "no_auto_bright": True, "adjust_maximum_thr": 0}
        wide = rawpy.ColorSpace.ProPhoto
        return raw.postprocess(output_bps=16, gamma=(1, 1), output_color=wide, **fixed) / 65535
