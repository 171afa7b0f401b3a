"""What happens to a file's metadata. Pillow, which does not write it, reads it back."""

import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from grainless.files import profiles
from grainless.files.containers import jpeg_segment
from grainless.files.exif import parse_exif
from grainless.files.opening import open_photo
from grainless.files.photoshop import PREFIX, resource_bytes
from grainless.files.placement import Placement
from grainless.files.vips import in_srgb
from grainless_resources import MODELS
from scenes import scene, write

P3 = profiles.profile_for_code_points(12, 13, grey=False)
NOTE, THUMBNAIL = b"a maker's own notes \1\2\3\0\0", b"\xff\xd8a stale thumbnail\xff\xd9"
IPTC = b"\x1c\x02\x78\x00\x07Caption\x1c\x02\x5a\x00\x09Timbuktoo"
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description r:about="" xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:t="http://ns.adobe.com/tiff/1.0/"
 xmlns:a="http://ns.adobe.com/xap/1.0/" xmlns:p="http://ns.adobe.com/photoshop/1.0/"
 e:GPSLatitude="16,46N" t:Orientation="6" a:Label="é写真">
<e:PixelXDimension>40</e:PixelXDimension><p:City>Timbuktoo</p:City><a:Thumbnails>stale</a:Thumbnails>
</r:Description></r:RDF></x:xmpmeta>""".encode()


def exif_block():
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6, 282: 300.0, 283: 300.0, 296: 2})
    exif.get_ifd(34665).update({34855: 1600, 37500: NOTE, 40962: 40, 40963: 24})
    exif.get_ifd(34853).update({1: "N", 18: "Timbuktoo datum"})
    block = bytearray(exif.tobytes()[6:])
    struct.pack_into(">I", block, 10 + 12 * block[9], len(block))
    entries = struct.pack(">HHHIIHHIII", 2, 513, 4, 1, len(block) + 30, 514, 4, 1, len(THUMBNAIL), 0)
    return bytes(block + entries + THUMBNAIL)


@pytest.fixture
def source(tmp_path):
    tags = {
        "exif": b"Exif\0\0" + exif_block(),
        "xmp": XMP,
        "icc_profile": P3,
        "extra": jpeg_segment(b"\xed", PREFIX + resource_bytes(IPTC)),
    }
    return write(tmp_path / "source.jpg", scene(24, 40), **tags)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif"])
def test_metadata_is_kept_and_brought_up_to_date(source, command, suffix):
    middle, result = source.with_name(f"middle{suffix}"), source.with_name(f"result{suffix}")
    _, _, said = command("restore", source, "-o", middle, "--scale", 2)
    assert command("restore", middle, "-o", result, "--noise", 7)[0] == 0  # so each format is read too
    with Image.open(result) as image:
        exif, xmp = image.getexif(), image.info["xmp"].decode()
        assert image.size == (48, 80) and image.info["icc_profile"] == P3
        assert (exif[271], exif.get(274, 1), exif[282]) == ("Maker", 1, 600)
        details = exif.get_ifd(34665)
        assert (details[34855], details[37500], details[40962], details[40963]) == (1600, NOTE, 48, 80)
        assert exif.get_ifd(34853)[1] == "N"
    assert "é写真" in xmp and 'Orientation="1"' in xmp and ">48<" in xmp and "stale" not in xmp
    assert xmp.count("grainless:Settings") == 1 and "model photo, noise level 7" in xmp
    assert b"stale thumbnail" not in result.read_bytes()
    if suffix in (".webp", ".avif"):
        assert "IPTC" in said
    else:
        assert "without" not in said and open_photo(result).pages[0].metadata.iptc == IPTC


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_a_maker_note_stays_where_its_own_offsets_expect(source, command, suffix):
    command("restore", source, "-o", result := source.with_name(f"result{suffix}"))
    data = result.read_bytes()
    assert data.index(NOTE) - data.index(b"MM\0*") == exif_block().index(NOTE)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif"])
def test_the_location_can_be_left_out_without_trace(source, command, suffix):
    command("restore", source, "-o", result := source.with_name(f"result{suffix}"), "--no-location")
    metadata = open_photo(result).pages[0].metadata
    everything = result.read_bytes() + (metadata.iptc or b"")
    assert b"Timbuktoo" not in everything and b"16,46N" not in everything
    with Image.open(result) as image:
        assert 34853 not in image.getexif() and image.getexif()[271] == "Maker"


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif"])
def test_resolution_alone_is_kept(tmp_path, command, suffix):
    command(
        "restore", write(tmp_path / "a.png", scene(16, 16), dpi=(300, 300)), "-o", tmp_path / f"b{suffix}"
    )
    assert open_photo(tmp_path / f"b{suffix}").pages[0].metadata.dpi == pytest.approx((300, 300))


def test_a_resolution_with_no_unit_stays_in_inches(tmp_path, restore):
    source = write(tmp_path / "a.tif", scene(16, 16), x_resolution=300, y_resolution=300)
    assert open_photo(restore(source, "--strength", 0)).pages[0].metadata.dpi == (300, 300)


def test_the_record_names_the_model_but_not_its_folder(tmp_path, command):
    command(
        "restore",
        write(tmp_path / "a.png", scene(16, 16)),
        "-o",
        tmp_path / "b.png",
        "--model",
        MODELS / "photo.safetensors",
    )
    assert (
        b"model photo," in (tmp_path / "b.png").read_bytes()
        and bytes(MODELS) not in (tmp_path / "b.png").read_bytes()
    )


def test_png_gamma_and_text_stay_in_png_and_gamma_becomes_a_profile_elsewhere(tmp_path, command):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    chunks.add_text("Author", "Someone")
    source = write(tmp_path / "a.png", np.full((8, 8, 3), 55, np.uint8), pnginfo=chunks)
    for name in ("b.png", "b.tif"):
        command("restore", source, "-o", tmp_path / name, "--strength", 0)
    with Image.open(tmp_path / "b.png") as png, Image.open(tmp_path / "b.tif") as tiff:
        assert (png.info["gamma"], png.info["Author"]) == (1, "Someone")
        shown = ImageCms.profileToProfile(
            tiff, io.BytesIO(tiff.info["icc_profile"]), ImageCms.createProfile("sRGB")
        )
    assert shown.getpixel((0, 0)) == pytest.approx((128, 128, 128), abs=1)


def test_display_p3_is_built_with_its_published_colours():
    srgb_red_in_p3 = np.array([[[234, 51, 35]]], np.uint8)
    assert in_srgb(srgb_red_in_p3, P3, is_cmyk=False)[0, 0].tolist() == pytest.approx([255, 0, 0], abs=4)


def test_broken_metadata_does_not_stop_a_photo(tmp_path, command):
    source = write(
        tmp_path / "a.jpg",
        scene(16, 16),
        exif=b"Exif\0\0MM\0*\xff\xff",
        xmp=b"<unclosed",
        icc_profile=b"junk",
    )
    status, _, said = command("restore", source, "-o", tmp_path / "b.jpg")
    assert status == 0 and "XMP, which is damaged" in said


@given(
    st.lists(st.tuples(st.integers(0, len(exif_block()) - 1), st.integers(0, 255)), min_size=1, max_size=12)
)
def test_any_corrupt_exif_is_either_dropped_or_written_back_sound(changes):
    block = bytearray(exif_block())
    for position, value in changes:
        block[position] = value
    exif = parse_exif(bytes(block))
    assert (
        exif is None
        or parse_exif(exif.renewed(Placement((8, 8), 6, (2, 2)), exif.dpi).to_bytes()) is not None
    )
