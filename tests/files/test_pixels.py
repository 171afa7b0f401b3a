"""What happens to a file's pixels: depth, scale, alpha, pages and orientation."""

import io
import json
import sys

import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image, ImageOps

from grainless.files.directories import ASCII, LONG, SHORT, Directory, append_chain, header
from grainless.files.opening import open_photo
from grainless.files.vips import image_of
from scenes import noisy, psnr, read, scene, write

CLEAN = scene(48, 64)


def decoded(path, **options):
    return np.atleast_3d(pyvips.Image.new_from_buffer(path.read_bytes(), "", **options).numpy())


def raw_tiff(path, data, width, height, tags):
    file, page = header("<") + data, Directory("<")
    strips = {} if 322 in tags else {273: 8, 278: height, 279: len(data)}
    for tag, value in {256: width, 257: height, **strips}.items():
        page.put(tag, LONG, value)
    for tag, value in {259: 1, 262: 1, **tags}.items():
        page.put_bytes(tag, *value) if isinstance(value, tuple) else page.put(tag, SHORT, *np.ravel(value))
    append_chain(file, [page])
    path.write_bytes(file)
    return path


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [
        *((".png", dtype) for dtype in ("uint8", "uint16")),
        *((".tif", dtype) for dtype in ("uint8", "uint16", "int16", "uint32", "float32")),
    ],
)
def test_at_strength_0_every_pixel_comes_back(tmp_path, restore, suffix, dtype, channels):
    values = np.random.default_rng(0).random((20, 30, channels))
    pixels = (values if "float" in dtype else values * np.iinfo(dtype).max).astype(dtype)
    image_of(pixels).write_to_file(source := tmp_path / f"a{suffix}")
    result = decoded(restore(source, "--strength", 0))
    assert result.dtype == dtype and (result == pixels).all()


@pytest.mark.parametrize("options", [{}, {"compression": "deflate", "predictor": "float"}, {"tile": True}])
@pytest.mark.parametrize("channels", [1, 3])
def test_double_precision_comes_back_exactly(tmp_path, restore, options, channels):
    pixels = np.random.default_rng(0).random((20, 150, channels))
    image_of(pixels).write_to_file(source := tmp_path / "a.tif", **options)
    assert (open_photo(restore(source, "--strength", 0)).pages[0].picture.pixels == pixels).all()


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [1, 2, 4])
def test_few_bits_stay_few(tmp_path, restore, suffix, bits):
    image_of(CLEAN[:, :61, :1]).write_to_file(source := tmp_path / f"a{suffix}", bitdepth=bits)
    result = restore(source, "--strength", 0)
    assert open_photo(result).pages[0].bits == bits and (decoded(result) == decoded(source)).all()


@pytest.mark.parametrize(
    "options",
    [{"compression": name} for name in ("lzw", "deflate", "packbits", "jpeg")]
    + [{"tile": True}, {"bigtiff": True}, {"pyramid": True, "tile_width": 16, "tile_height": 16}],
)
def test_tiff_layouts_open(tmp_path, options):
    image_of(CLEAN).write_to_file(tmp_path / "a.tif", **options)
    (page,) = open_photo(tmp_path / "a.tif").pages
    assert psnr(page.picture.pixels, CLEAN) > 30


@pytest.mark.parametrize("compression", ["zstd", "lzma"])
def test_tiff_compressions_that_libvips_lacks_open(tmp_path, compression):
    pixels = noisy(CLEAN)[..., 0] * np.uint16(257)
    source = tmp_path / "a.tif"
    if sys.platform == "win32":  # where Pillow writes no Zstandard
        tifffile.imwrite(source, pixels, compression=compression, rowsperstrip=7, predictor=2)
    else:
        write(source, pixels, compression=compression, strip_size=1000, tiffinfo={317: 2})
    assert (open_photo(source).pages[0].picture.pixels[..., 0] == pixels).all()


def test_planar_tiles_open(tmp_path):
    planes = CLEAN[:16, :16].transpose(2, 0, 1)
    tags = {258: [8] * 3, 262: 2, 277: 3, 284: 2, 322: 16, 323: 16, 324: [8, 264, 520], 325: [256] * 3}
    source = raw_tiff(tmp_path / "a.tif", planes.tobytes(), 16, 16, tags)
    assert (open_photo(source).pages[0].picture.pixels == CLEAN[:16, :16]).all()


@pytest.mark.parametrize("space", ["labs", "lab"])
def test_deep_lab_opens_as_srgb(tmp_path, space):
    image_of(CLEAN).colourspace(space).write_to_file(tmp_path / "a.tif")
    assert psnr(open_photo(tmp_path / "a.tif").pages[0].picture.pixels / 257, CLEAN) > 40


def test_lab_opens_as_srgb(tmp_path):
    Image.fromarray(CLEAN).convert("LAB").save(tmp_path / "a.tif")
    assert psnr(open_photo(tmp_path / "a.tif").pages[0].picture.pixels, CLEAN) > 30


@pytest.mark.parametrize(("bits", "channels"), [(12, 1), (10, 3), (14, 1), (6, 1), (4, 3)])
def test_packed_tiff_samples_keep_their_values(tmp_path, restore, bits, channels):
    pixels = np.random.default_rng(0).integers(2**bits, size=(9, 7, channels))
    rows = np.packbits((pixels[..., None] >> np.arange(bits)[::-1] & 1).reshape(9, -1), 1)
    source = raw_tiff(
        tmp_path / "a.tif",
        rows.tobytes(),
        7,
        9,
        {258: [bits] * channels, 277: channels, 262: 1 + channels // 2},
    )
    (page,) = open_photo(restore(source, "--strength", 0)).pages
    assert (page.picture.pixels == pixels).all() and page.picture.white == 2**bits - 1


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [("uint16", 16, 0), ("float32", 20, 0), ("int16", 8, -1000), ("float32", 1e-5, 0)],
)
def test_data_on_another_scale_is_restored_on_that_scale(tmp_path, restore, dtype, gain, offset):
    clean, damaged = (picture[..., :1].astype(float) * gain + offset for picture in (CLEAN, noisy(CLEAN)))
    image_of(damaged.astype(dtype)).write_to_file(source := tmp_path / "a.tif")
    result = decoded(restore(source))
    assert result.dtype == dtype and np.std(result - clean) < np.std(damaged - clean) / 2
    assert abs(result.mean() - clean.mean()) < 0.01 * (clean.mean() - offset)


@pytest.mark.parametrize(
    ("tags", "value", "white", "shown"),
    [
        ({}, 1000, 1023, 1023),
        ({281: 16383}, 1000, 16383, 16383),
        ({281: 255}, 1000, 1023, 1023),
        ({281: 65535}, 4000, 4095, 65535),
        ({271: (ASCII, b"Maker\0")}, 4000, 4095, 65535),
        ({271: (ASCII, b"Maker\0")}, 20000, 65535, 65535),
    ],
)
def test_a_declared_range_comes_before_the_data_and_a_dark_photo_is_shown_dark(
    tmp_path, tags, value, white, shown
):
    source = raw_tiff(tmp_path / "a.tif", np.full(16, value, "<u2").tobytes(), 4, 4, {258: 16, **tags})
    (page,) = open_photo(source).pages
    assert (page.picture.white, page.shown.white) == (white, shown)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_comes_out_upright(tmp_path, restore, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    source = write(tmp_path / f"a{suffix}", CLEAN, exif=exif)
    with Image.open(source) as before, Image.open(restore(source, "--strength", 0)) as after:
        assert after.getexif().get(274, 1) == 1
        assert psnr(np.array(after), np.array(ImageOps.exif_transpose(before))) > 36


def test_every_page_is_restored_and_a_single_page_format_says_so(tmp_path, restore):
    pages = [CLEAN, scene(40, 30, 1)[..., 0], scene(48, 64, 2)]
    first, *rest = (Image.fromarray(noisy(page)) for page in pages)
    first.save(source := tmp_path / "a.tif", save_all=True, append_images=rest)
    result = restore(source)
    assert all(psnr(decoded(result, page=n), np.atleast_3d(page)) > 28 for n, page in enumerate(pages))
    restore(source, "--format", "png")
    assert "every page but the first" in restore.said


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_stays_cmyk(tmp_path, restore, suffix):
    inks = np.dstack([255 - CLEAN, CLEAN[..., 0] // 2])
    options = {"quality": 100} if suffix == ".jpg" else {}
    Image.frombytes("CMYK", (64, 48), noisy(inks, 12).tobytes()).save(
        source := tmp_path / f"a{suffix}", **options
    )
    with Image.open(restore(source)) as result:
        assert result.mode == "CMYK" and psnr(np.array(result), inks) > 31


@pytest.mark.parametrize(
    ("format", "lost"),
    [("jpeg", ["16-bit", "transparency"]), ("webp", ["16-bit"]), ("avif", ["16-bit"]), ("tiff", [])],
)
def test_a_format_says_what_it_cannot_hold(tmp_path, restore, format, lost):
    pixels = np.dstack([CLEAN, np.full((48, 64), 255, np.uint8)])
    pixels[:16, :, 3] = 0
    image_of(pixels * np.uint16(257)).write_to_file(source := tmp_path / "a.png")
    picture = open_photo(restore(source, "--format", format, "--strength", 0)).pages[0].picture
    assert [word for word in ("16-bit", "transparency") if word in restore.said] == lost
    assert psnr(picture.pixels[20:, :, :3] / picture.white * 255, CLEAN[20:]) > 36
    assert picture.pixels[0, 0, -1] / picture.white == pytest.approx(int(format == "jpeg"), abs=0.002)


def test_jpeg_is_saved_with_full_chroma_and_lossless_webp_stays_lossless(tmp_path, restore):
    with Image.open(restore(write(tmp_path / "a.jpg", CLEAN, progressive=True))) as result:
        assert [layer[1:3] for layer in result.layer] == [(1, 1)] * 3
    source = write(tmp_path / "b.webp", noisy(CLEAN), lossless=True)
    assert (read(restore(source, "--strength", 0)) == noisy(CLEAN)).all()


def test_formats_that_are_only_read_get_a_lossless_one(tmp_path, restore):
    pillow_heif.from_bytes("RGB;16", (64, 48), (CLEAN * np.uint16(257)).tobytes()).save(
        tmp_path / "a.HEIC", quality=90
    )
    result = restore(tmp_path / "a.HEIC")
    assert result.suffix == ".png" and psnr(decoded(result) / 257, CLEAN) > 33
    assert (read(restore(write(tmp_path / "b.bmp", CLEAN), "--strength", 0)) == CLEAN).all()


def test_the_contents_decide_the_format_not_the_name(tmp_path, restore):
    source = write(tmp_path / "café [фото] 写真.PNG", CLEAN, format="JPEG")
    assert restore(source).name == "café [фото] 写真.jpg"


def test_a_phones_second_jpeg_frame_is_not_a_page(tmp_path):
    write(tmp_path / "a.jpg", CLEAN, format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    (page,) = open_photo(tmp_path / "a.jpg").pages
    assert psnr(page.picture.pixels, CLEAN) > 30


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP"])
def test_a_truncated_file_is_refused(tmp_path, command, format):
    Image.fromarray(noisy(scene())).save(file := io.BytesIO(), format)
    (source := tmp_path / "cut.jpg").write_bytes(file.getvalue()[: file.tell() * 2 // 3])
    status, _, said = command("restore", source, "-o", tmp_path / "out.png")
    assert status == 1 and said.count("\n") == 1 and "cut.jpg" in said and "cut short" in said
    assert not (tmp_path / "out.png").exists()


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded(tmp_path, command):
    source = raw_tiff(tmp_path / "a.tif", b"no pixels", 10_000, 10_000, {258: 8})
    assert "900,000,000 pixels" in command("restore", source, "-o", tmp_path / "out.png", "--scale", 3)[2]


def test_every_public_sample_goes_through(data, tmp_path, command):
    status, out, said = command("restore", data / "files", "-o", tmp_path)
    broken = [*(data / "files/made/broken").iterdir(), data / "files/reported/holed.jpg"]
    assert status == 1 and f"{len(broken)} of {len(broken) + out.count(chr(10))} photos failed" in said
    for name, facts in json.loads((data / "files/made/expected.json").read_bytes()).items():
        result = tmp_path / "made" / name
        if not result.exists():
            result = result.with_suffix({"JPEG": ".jpg"}.get(facts["format"], ".png"))
        pages = open_photo(result).pages
        assert pages[0].picture.pixels.shape == (facts["height"], facts["width"], facts["channels"]), name
        assert len(pages) == facts["pages"] and pages[0].bits >= facts["bit_depth"], name
