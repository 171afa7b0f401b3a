"""However a DNG stores its samples, they are read as the same light."""

import struct

import imagecodecs
import numpy as np
import pytest

from grainless.core.errors import GrainlessError
from grainless.core.sensor import to_light
from grainless.files.opening import open_photo
from negatives import BLACK, WHITE, counts, filtered, fractions, light, opcode_list, write_dng

RGB = light(64, 96)
MOSAIC = filtered(RGB)
WHOLE = struct.pack(">8I", 0, 0, 64, 96, 0, 1, 1, 1)


def error_of(path, expected=MOSAIC):
    return abs(to_light(open_photo(path).pages[0].picture.sensor.samples) - expected).max()


@pytest.mark.parametrize(
    "how",
    [
        {"byteorder": ">"},
        {"bigtiff": True},
        {"bitspersample": 14},
        {"compression": "zlib", "predictor": True, "tile": (32, 64)},
        {"compression": 52546, "compressionargs": {"lossless": True}, "tile": (32, 32)},
    ],
    ids=str,
)
def test_every_kind_of_storage_is_read(tmp_path, how):
    assert error_of(write_dng(tmp_path / "a.dng", MOSAIC, **how)) < 1e-4


def test_lossless_jpeg_is_read_with_two_columns_to_a_pixel(tmp_path):
    """That is how Adobe's converter and most cameras store a mosaic."""
    tiles = (
        imagecodecs.jpeg8_encode(part.reshape(64, 24, 2), lossless=True, bitspersample=16)
        for part in np.split(counts(MOSAIC), 2, 1)
    )
    how = {"data": tiles, "shape": (64, 96), "dtype": "u2", "tile": (64, 48), "compression": "jpeg"}
    assert error_of(write_dng(tmp_path / "a.dng", MOSAIC, **how)) < 1e-4


@pytest.mark.parametrize("first_name", [0, 1])
def test_the_colours_of_a_lossless_jpeg_are_not_taken_for_ycbcr(tmp_path, first_name):
    """Phones number the three, and have no marker to say what they are."""
    how = {"lossless": True, "bitspersample": 16, "colorspace": "RGB", "outcolorspace": "RGB"}
    data = bytearray(imagecodecs.jpeg8_encode(counts(RGB), **how))
    del data[2 : data.index(b"\xff\xc3")]
    scan = data.index(b"\xff\xda")
    data[12:21:3] = data[scan + 5 : scan + 11 : 2] = range(first_name, first_name + 3)
    how = {"data": iter([bytes(data)]), "shape": RGB.shape, "dtype": "u2", "tile": (64, 96)}
    assert error_of(write_dng(tmp_path / "a.dng", RGB, None, compression="jpeg", **how), RGB) < 1e-4


def test_a_lossy_dng_is_read(tmp_path):
    stored = (RGB**0.5 * 255).round().astype(np.uint8)
    square = (8, struct.pack(">9I3d", 0, 0, 64, 96, 0, 3, 1, 1, 2, 0, 0, 1))
    tags = {50714: None, 50717: None, 51009: opcode_list(square)}
    tiles = iter([imagecodecs.jpeg8_encode(stored, 100, subsampling="444")])
    how = {"data": tiles, "shape": RGB.shape, "dtype": "u1", "tile": (64, 96), "compression": 34892}
    assert error_of(write_dng(tmp_path / "a.dng", stored, None, tags, **how), RGB) < 0.015


def test_a_dng_is_known_by_its_contents(tmp_path):
    assert error_of(write_dng(tmp_path / "a.tif", MOSAIC)) < 1e-4


def test_interleaved_colours_are_put_back(tmp_path):
    fields = np.block([[MOSAIC[row::2, column::2, 0] for column in (0, 1)] for row in (0, 1)])
    tags = {50975: ("H", [2]), 52547: ("H", [2])}
    assert error_of(write_dng(tmp_path / "a.dng", fields[..., None], tags=tags)) < 1e-4


def test_the_masked_border_and_each_kind_of_black_level_are_taken_off(tmp_path):
    cell, by_row = np.array([[500, 480], [470, 512]]), -(np.arange(64) % 5)
    stored = MOSAIC * (WHITE - BLACK) + (np.tile(cell, (32, 48)) + by_row[:, None])[..., None]
    stored = np.pad(stored.round().astype(np.uint16), ((3, 0), (5, 2), (0, 0)))
    tags = {50829: ("I", [3, 5, 67, 101]), 50713: ("H", [2, 2]), 50714: ("H", cell.ravel().tolist())}
    assert (
        error_of(write_dng(tmp_path / "a.dng", stored, tags=tags | {50716: ("2i", fractions(by_row))})) < 1e-4
    )


def test_a_curve_is_undone_from_a_table_or_an_opcode(tmp_path):
    stored = (MOSAIC**0.5 * 1023).round().astype(np.uint16)
    table = {50712: ("H", counts(np.linspace(0, 1, 1024) ** 2).tolist())}
    assert error_of(write_dng(tmp_path / "a.dng", stored, tags=table)) < 1e-3
    square = {51009: opcode_list((8, WHOLE + struct.pack(">I3d", 2, 0, 0, 1)))}
    assert error_of(write_dng(tmp_path / "b.dng", MOSAIC**0.5, tags=square)) < 1e-4


def test_opcodes_mend_columns_and_listed_pixels(tmp_path):
    gains, ramp = (
        np.linspace(1, 2, 96),
        filtered(np.linspace([0.1, 0.3, 0.2], [0.2, 0.4, 0.1], 96)[None].repeat(64, 0)),
    )
    faulty = ramp.copy()
    faulty[:, 7], faulty[20, 30] = 0, 1
    tags = {
        51008: opcode_list((5, struct.pack(">9I", 0, 1, 1, 20, 30, 0, 7, 64, 8))),
        51009: opcode_list((13, WHOLE + struct.pack(">I96f", 96, *gains))),
    }
    assert error_of(write_dng(tmp_path / "a.dng", faulty, tags=tags), ramp * gains[:, None]) < 2e-4


def test_floats_beyond_white_are_kept_by_the_baseline_exposure(tmp_path):
    floats = (MOSAIC / MOSAIC.max() * 4).astype(np.float32)
    path = write_dng(
        tmp_path / "a.dng", floats, tags={50714: None, 50717: None}, compression="zlib", predictor=34894
    )
    assert error_of(path, floats / 4) < 1e-4 and open_photo(path).pages[0].picture.sensor.exposure == 2


def test_vignetting_is_undone_for_each_colour(tmp_path):
    def gain_map(row, column, gain):
        area = struct.pack(">8I", row, column, 64, 96, 0, 1, 2, 2)
        return 9, area + struct.pack(">2I4dI2f", 1, 2, 1, 1, 0, 0, 1, 1, gain)

    rows, columns = (np.indices((64, 96, 1))[:2] + 0.5) - [[[[32]]], [[[48]]]]
    gains = 1 + (columns + 48) / 96 * [1, 0.5, 0.2]
    gains *= 1 + 0.5 * (rows**2 + columns**2) / (32**2 + 48**2)
    tags = {
        51009: opcode_list(gain_map(0, 0, 2), gain_map(0, 1, 1.5), gain_map(1, 0, 1.5), gain_map(1, 1, 1.2)),
        51022: opcode_list((3, struct.pack(">7d", 0.5, 0, 0, 0, 0, 0.5, 0.5))),
    }
    picture = open_photo(write_dng(tmp_path / "a.dng", filtered(RGB / gains), tags=tags)).pages[0].picture
    assert abs(filtered(to_light(picture.pixels)) - MOSAIC).max() < 3e-4


@pytest.mark.parametrize("share", [0.3, 0.99])
def test_a_cut_off_dng_is_refused(tmp_path, command, share):
    path = write_dng(tmp_path / "a.dng", MOSAIC)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    status, _, said = command("restore", path, "-o", tmp_path / "out")
    assert status == 1 and "cut short" in said and not list(tmp_path.glob("out/*"))


def test_what_cannot_be_read_is_called_unsupported(tmp_path):
    (tmp_path / "a.cr3").write_bytes(b"\0\0\0\x18ftypcrx " + bytes(5000))
    write_dng(tmp_path / "b.dng", MOSAIC, tags={51009: opcode_list((99, b""))})
    write_dng(tmp_path / "c.dng", MOSAIC, compression="zstd")
    for path in tmp_path.iterdir():
        with pytest.raises(GrainlessError, match="is not supported"):
            open_photo(path)
    optional = write_dng(tmp_path / "d.dng", MOSAIC, tags={51009: opcode_list((99, b"", 1))})
    assert error_of(optional) < 1e-4 and "correction" in open_photo(optional).unread[0]
