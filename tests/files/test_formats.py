"""HDR, JPEG XL, and the choices of an export."""

import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from grainless.core.errors import GrainlessError
from grainless.files.opening import open_photo
from grainless.files.profiles import profile_for_code_points
from grainless.files.vips import in_srgb
from scenes import noisy, psnr, read, scene, write

CLEAN = scene(48, 64)
UNCHANGED = ("--strength", 0)


def hdr_png(path, transfer, pixels=CLEAN):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, transfer, 0, 1]))
    return write(path, pixels, pnginfo=chunks)


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_stays_hdr_through_avif_tiff_and_png(tmp_path, restore, transfer, alpha):
    source = hdr_png(tmp_path / "a.png", transfer, np.dstack([CLEAN, CLEAN[..., :alpha]]))
    avif = restore(source, "--format", "avif", *UNCHANGED)
    assert b"colrnclx" + struct.pack(">HH", 9, transfer) in avif.read_bytes()
    with Image.open(avif) as image:
        assert psnr(np.array(image)[..., :3], CLEAN) > 36 and b"grainless" in image.info["xmp"]
    png = restore(restore(avif, "--format", "tiff", *UNCHANGED), "--format", "png", *UNCHANGED)
    assert b"cICP" + bytes([9, transfer, 0, 1]) in png.read_bytes()


def test_an_hdr_heic_stays_hdr(tmp_path, restore):
    points = {"color_primaries": 9, "transfer_characteristics": 18, "matrix_coefficients": 9}
    file = pillow_heif.from_bytes("RGB;16", (64, 48), (CLEAN * np.uint16(257)).tobytes())
    file.save(source := tmp_path / "a.heic", save_nclx_profile=True, **points)
    assert b"cICP\x09\x12\0\1" in restore(source, *UNCHANGED).read_bytes()


def test_hdr_is_not_left_grey_in_a_jpeg(tmp_path, restore):
    # In PQ, 148 is paper white, and 192 five times that.
    source = hdr_png(tmp_path / "a.png", 16, np.repeat(np.uint8([0, 148, 192]), 8 * 8 * 3).reshape(24, 8, 3))
    dark, paper, bright = read(restore(source, "--format", "jpeg", *UNCHANGED))[4::8, 4, 1]
    assert dark < 3 and 215 < paper < bright < 255 and "HDR range" in restore.said


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_jpeg_xl_opens_and_loses_nothing(tmp_path, restore, dtype, channels):
    pytest.importorskip("pyjpegxl")
    white = {"uint8": 255, "uint16": 65535, "float32": 1}[dtype]
    pixels = (np.dstack([CLEAN, CLEAN])[..., :channels] * (white / 255)).astype(dtype)
    (source := tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels, lossless=True, effort=1))
    result = open_photo(restore(source, *UNCHANGED)).pages[0].picture.pixels
    assert result.dtype == dtype and (result == pixels).all()


@pytest.mark.parametrize("lossless", [True, False])
def test_jpeg_xl_keeps_its_colour_and_its_metadata(tmp_path, restore, lossless):
    codec = pytest.importorskip("pyjpegxl")
    exif, icc = Image.Exif(), profile_for_code_points(12, 13, grey=False)
    exif[271] = "Maker"
    data = codec.encode_from_numpy(CLEAN, lossless=lossless, icc=icc, exif=bytes(4) + exif.tobytes()[6:])
    (source := tmp_path / "a.jxl").write_bytes(data)
    page = open_photo(restore(source, *UNCHANGED)).pages[0]
    assert page.metadata.exif.main.data(271) == b"Maker\0"
    assert psnr(in_srgb(page.picture.pixels, page.metadata.icc, False), in_srgb(CLEAN, icc, False)) > 35


def test_an_animated_jpeg_xl_gives_its_first_frame_and_says_so(tmp_path, restore):
    pytest.importorskip("pyjpegxl")
    data = imagecodecs.jpegxl_encode(np.stack([CLEAN, 255 - CLEAN]), lossless=True, effort=1)
    (source := tmp_path / "a.jxl").write_bytes(data)
    assert (read(restore(source, *UNCHANGED)) == CLEAN).all() and "the animation" in restore.said


def test_a_tiff_of_an_unsupported_kind_is_not_called_damaged(tmp_path):
    tifffile.imwrite(source := tmp_path / "a.tif", np.zeros((4, 4), np.complex64))
    with pytest.raises(GrainlessError, match="not supported"):
        open_photo(source)
    tifffile.imwrite(source, CLEAN)
    with tifffile.TiffFile(source, mode="r+") as file:
        file.pages[0].tags[259].overwrite(34661)
    with pytest.raises(GrainlessError, match="JBIG, is not supported"):
        open_photo(source)


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif"])
def test_a_lower_quality_gives_a_smaller_file(tmp_path, restore, format):
    source = write(tmp_path / "a.png", noisy(CLEAN))
    small, large = (
        restore(source, "--format", format, "--quality", q, *UNCHANGED).stat().st_size for q in (30, 90)
    )
    assert small < 0.7 * large


@pytest.mark.parametrize("format", ["png", "tiff"])
def test_16_bits_hold_what_denoising_finds_between_8_bit_steps(tmp_path, restore, format):
    result = restore(write(tmp_path / "a.png", noisy(CLEAN)), "--format", format, "--bits", 16)
    pixels = open_photo(result).pages[0].picture.pixels
    assert pixels.dtype == np.uint16 and (pixels % 257 > 0).mean() > 0.9 and psnr(pixels / 257, CLEAN) > 30


@pytest.mark.parametrize(("dtype", "gain"), [("uint16", 257), ("uint16", 16), ("float32", 1 / 255)])
def test_8_bits_span_the_datas_range(tmp_path, restore, dtype, gain):
    tifffile.imwrite(source := tmp_path / "a.tif", (CLEAN * float(gain)).astype(dtype), photometric="rgb")
    result = read(restore(source, "--bits", 8, *UNCHANGED))
    assert result.dtype == np.uint8 and psnr(result, CLEAN) > 48 and "without" not in restore.said


@pytest.mark.parametrize(
    ("side", "size", "dpi"), [(32, (32, 24), 150), (1, (1, 1), 300 / 64), (500, (64, 48), 300)]
)
def test_the_longest_side_only_shrinks_and_keeps_the_print_size(tmp_path, restore, side, size, dpi):
    with Image.open(
        restore(write(tmp_path / "a.png", CLEAN, dpi=(300, 300)), "--longest-side", side, *UNCHANGED)
    ) as image:
        assert image.size == size and image.info["dpi"][0] == pytest.approx(dpi, abs=0.02)
        assert np.array(image).mean() == pytest.approx(CLEAN.mean(), abs=4)


def test_shrinking_leaves_no_fringe_of_a_hidden_colour(tmp_path, restore):
    pixels = np.full((16, 16, 4), 255, np.uint8)
    pixels[:, 7:] = 0
    result = read(restore(write(tmp_path / "a.png", pixels), "--longest-side", 8, *UNCHANGED))
    assert result[result[..., 3] > 20][:, :3].min() > 250
