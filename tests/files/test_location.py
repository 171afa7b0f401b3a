"""Leaving out the location keeps only what is known to be harmless."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from grainless.files.containers import jpeg_segment
from grainless.files.opening import open_photo
from grainless.files.photoshop import PREFIX, Resource, resource_bytes
from scenes import scene, write

CLEAN = scene(16, 16)
OPTIONS = ("--no-location", "--strength", 0)
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Timbuktoo"><!-- Timbuktoo -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="Timbuktoo"
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:drone="http://example.org/Timbuktoo/"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" drone:Lat="16.7735" xmp:Rating="4">
<dc:coverage>Timbuktoo</dc:coverage><!-- Timbuktoo -->
<dc:title><rdf:Alt><rdf:li xml:lang="x-default" drone:Where="Timbuktoo">Harbour</rdf:li></rdf:Alt></dc:title>
<dc:subject><rdf:Bag><rdf:li>boats</rdf:li><rdf:li>geo:lat=16.7735</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def tells(path):
    data = path.read_bytes() + repr(open_photo(path).pages[0].metadata).encode()
    return [
        word for word in ("Timbuktoo", "16.7735") if word.encode() in data or word.encode("utf-16-le") in data
    ]


def located_exif():
    exif = Image.Exif()
    exif.update({270: "N16.7735 W3.0074", 271: "Maker", 315: "Someone", 64000: "Timbuktoo"})
    exif.get_ifd(34665).update({34855: 800, 37510: b"ASCII\0\0\0Timbuktoo", 60000: "Timbuktoo"})
    exif.get_ifd(34853)[18] = "Timbuktoo"
    return exif


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif"])
def test_no_unknown_field_survives(tmp_path, restore, format):
    resources = [Resource(1034, b"\1"), Resource(4000, b"Timbuktoo")]
    extra = jpeg_segment(b"\xed", PREFIX + resource_bytes(b"\x1c\x02\xe6\0\x09Timbuktoo", resources))
    tags = {"exif": located_exif(), "xmp": XMP, "comment": "Timbuktoo", "extra": extra}
    source = write(tmp_path / "a.jpg", CLEAN, **tags)
    assert len(tells(restore(source, "--format", format, "--strength", 0))) == 2
    result = restore(source, "--format", format, *OPTIONS)
    assert tells(result) == []
    with Image.open(result) as image:
        exif, xmp = image.getexif(), image.info["xmp"]
        assert (exif[271], exif[315], exif.get_ifd(34665)[34855]) == ("Maker", "Someone", 800)
    assert b'Rating="4"' in xmp and b">Harbour<" in xmp and b">boats<" in xmp


def test_png_text_keeps_only_its_title_and_the_like(tmp_path, restore):
    chunks = PngImagePlugin.PngInfo()
    for keyword, text in {"exif:GPSLatitude": "16.7735", "Place": "Timbuktoo", "Title": "Harbour"}.items():
        chunks.add_text(keyword, text)
    chunks.add_itxt("Description", "at 16.7735, -3.0074", zip=True)
    with Image.open(restore(write(tmp_path / "a.png", CLEAN, pnginfo=chunks), *OPTIONS)) as image:
        assert image.text.keys() == {"Title", "XML:com.adobe.xmp"}


def test_a_map_loses_its_position_and_keeps_its_no_data_mark(tmp_path, restore):
    items = '<Item name="SITE">Timbuktoo</Item><Item name="SCALE" role="scale">2</Item>'
    tags = [
        (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0)),
        (34737, "s", 0, "Timbuktoo|"),
        (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>"),
        (42113, "s", 0, "0"),
        (50844, "d", 92, [16.7735] * 92),
    ]
    tifffile.imwrite(source := tmp_path / "a.tif", CLEAN, extratags=tags, metadata={"site": "Timbuktoo"})
    with tifffile.TiffFile(result := restore(source, *OPTIONS)) as file:
        kept = {tag.code: tag.value for tag in file.pages[0].tags if tag.code > 33000}
    assert kept.keys() == {42112, 42113} and ">2<" in kept[42112] and tells(result) == []
    assert np.float64(500000).tobytes() not in result.read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "metadata": {"axes": "ZYX", "Info": "Timbuktoo", "site": "Timbuktoo"}},
        {"ome": True, "metadata": {"axes": "ZYX", "Description": "Timbuktoo"}},
    ],
)
def test_a_stack_keeps_its_axes_and_loses_its_notes(tmp_path, restore, options):
    tifffile.imwrite(source := tmp_path / "a.tif", np.stack([CLEAN[..., 0]] * 2), **options)
    with tifffile.TiffFile(result := restore(source, *OPTIONS)) as file:
        assert file.series[0].axes == "ZYX" and tells(source) and not tells(result)


def test_further_frames_are_sifted_and_a_video_is_left_out(tmp_path, restore):
    second = Image.new("RGB", (8, 8))
    second.encoderinfo = {"exif": located_exif().tobytes(), "xmp": XMP}
    Image.fromarray(CLEAN).save(file := io.BytesIO(), "MPO", save_all=True, append_images=[second])
    assert b"Timbuktoo" in file.getvalue()
    (source := tmp_path / "a.jpg").write_bytes(file.getvalue() + b"\0\0\0\x18ftypmp42\xa9xyz+16.7735")
    with Image.open(result := restore(source, *OPTIONS)) as image:
        image.seek(1)
        assert np.array(image).shape == (8, 8, 3) and tells(result) == [] and "video" in restore.said
