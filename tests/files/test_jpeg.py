"""What follows a JPEG's picture, and which flaws in one are damage."""

import io
import re
import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from grainless.core.errors import GrainlessError
from grainless.files.opening import open_photo
from scenes import noisy, psnr, read, scene, write

CLEAN = scene(48, 64)
VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256)) + b"SEFT"
CODINGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


def coded(pixels=CLEAN, format="JPEG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), format, **{"quality": 95} | options)
    return file.getvalue()


@pytest.fixture
def jpeg(tmp_path):
    def make(data):
        (tmp_path / "a.jpg").write_bytes(data)
        return tmp_path / "a.jpg"

    return make


def test_a_motion_photo_keeps_its_video_or_says_that_it_is_lost(jpeg, restore):
    xmp = f"""<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description
        xmlns:c="http://ns.google.com/photos/1.0/camera/" c:MicroVideoOffset="{len(VIDEO)}"/></r:RDF>"""
    source = jpeg(coded(xmp=xmp.encode()) + VIDEO)
    result = restore(source, "--scale", 2, "--strength", 0).read_bytes()
    assert (
        result.endswith(b"\xff\xd9" + VIDEO)
        and b"MicroVideoOffset" in result
        and "without" not in restore.said
    )
    result = restore(source, "--format", "png", "--strength", 0).read_bytes()
    assert b"MicroVideo" not in result and "the motion photo's video" in restore.said


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_gain_map_is_kept_and_turned_with_its_picture(jpeg, restore, orientation):
    exif, gains = Image.Exif(), Image.fromarray(CLEAN[::2, ::2, 0])
    exif[274] = orientation
    items = "".join(
        f'<r:li><c:Item i:Semantic="{name}" i:Length="1"/></r:li>' for name in ("Primary", "GainMap")
    )
    xmp = f"""<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description
        xmlns:g="http://ns.adobe.com/hdr-gain-map/1.0/" xmlns:c="http://ns.google.com/photos/1.0/container/"
        xmlns:i="http://ns.google.com/photos/1.0/container/item/" g:Version="1.0">
        <c:Directory><r:Seq>{items}</r:Seq></c:Directory></r:Description></r:RDF>""".encode()
    gains.encoderinfo = {"xmp": xmp, "exif": b""}
    source = jpeg(coded(format="MPO", save_all=True, append_images=[gains], exif=exif, xmp=xmp))
    data = restore(source, "--strength", 0).read_bytes()
    stored = data[-int(re.search(rb'"GainMap" i:Length="(\d+)"', data)[1]) :]
    expected = np.rot90(gains, -1) if orientation == 6 else np.array(gains)
    assert psnr(read(io.BytesIO(stored)), expected) > 38 and b"hdr-gain-map" in stored
    assert open_photo(jpeg(data)).trailer.frames[0].data == stored


@pytest.mark.parametrize(("kind", "frames"), [(0, 2), (0x020002, 2), (0x010001, 1)])
def test_further_frames_are_kept_but_for_previews_and_a_stereo_pair_is_restored(jpeg, restore, kind, frames):
    data = bytearray(
        coded(noisy(CLEAN), "MPO", save_all=True, append_images=[Image.fromarray(noisy(CLEAN, seed=1))])
    )
    struct.pack_into("<I", data, data.index(b"MPF\0") + 4 + 50 + 16, kind)
    with Image.open(restore(jpeg(data))) as image:
        assert getattr(image, "n_frames", 1) == frames
        image.seek(frames - 1)
        assert (psnr(np.array(image), CLEAN) > 29) == (kind != 0)


@pytest.mark.parametrize("options", CODINGS)
def test_a_jpeg_that_lacks_only_its_end_marker_opens(jpeg, options):
    data = coded(**options)
    assert (open_photo(jpeg(data[:-2])).pages[0].picture.pixels == read(io.BytesIO(data))).all()


@pytest.mark.parametrize("flaw", ["padding", "stray bytes", "scan parameters", "version"])
def test_the_harmless_slips_of_cameras_are_no_damage_and_hide_none(jpeg, flaw):
    data = {
        "padding": lambda data: data[:-2] + b"\1" * 40 + data[-2:],
        "stray bytes": lambda data: data.replace(b"\xff\xdb", b"abc\xff\xdb", 1),
        "scan parameters": lambda data: data.replace(b"\x03\x11\0\x3f\0", b"\x03\x11\0\0\0", 1),
        "version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\2"),
    }[flaw](whole := coded(noisy(CLEAN)))
    assert data != whole and (open_photo(jpeg(data)).pages[0].picture.pixels == read(io.BytesIO(whole))).all()
    with pytest.raises(GrainlessError, match="damaged"):
        open_photo(jpeg(data[: len(data) // 3] + data[2 * len(data) // 3 :]))


@pytest.mark.parametrize(
    ("format", "options"),
    [
        *(("JPEG", options) for options in CODINGS),
        *((name, {}) for name in ("PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF")),
    ],
)
def test_a_file_with_its_middle_cut_out_is_refused(jpeg, restore, format, options):
    data = coded(noisy(scene()), format, **options)
    assert restore(jpeg(data[: len(data) // 3] + data[2 * len(data) // 3 :]), status=1) is None
    assert "damaged" in restore.said


def test_padding_before_a_restart_marker_is_no_damage(jpeg):
    data = coded(restart_marker_rows=1)
    padded = data.replace(b"\xff\xd1", bytes(30) + b"\xff\xd1")
    assert (open_photo(jpeg(padded)).pages[0].picture.pixels == read(io.BytesIO(data))).all()


def test_a_progressive_jpeg_that_ends_between_scans_is_refused(jpeg):
    data = coded(progressive=True)
    with pytest.raises(GrainlessError, match="cut short"):
        open_photo(jpeg(data[: data.rindex(b"\xff\xda")]))


def test_a_12_bit_jpeg_opens(jpeg):
    data = imagecodecs.jpeg8_encode(CLEAN * np.uint16(16), 100, bitspersample=12, subsampling="444")
    picture = open_photo(jpeg(data)).pages[0].picture
    assert picture.white == 4095 and psnr(picture.pixels / 16, CLEAN) > 45


def test_the_brightness_table_is_read_in_rows(tmp_path):
    with Image.open(source := write(tmp_path / "a.jpg", CLEAN, quality=30)) as image:
        assert open_photo(source).pages[0].picture.quantisation == tuple(image.quantization[0])
