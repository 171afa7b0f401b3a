"""Whatever describes a position or a size follows the turn and the scale."""

import re
import struct

import numpy as np
import pytest
from PIL import Image

from grainless.files.containers import jpeg_segment
from grainless.files.opening import open_photo
from grainless.files.photoshop import PREFIX, Resource, resource_bytes
from grainless.files.placement import Placement
from grainless.files.vips import upright
from scenes import scene, write

CLEAN = scene(20, 40)
TURNED_AND_DOUBLED = ("--scale", 2, "--strength", 0)


def turned(path, **options):
    exif = Image.Exif()
    exif[274] = 6
    exif.get_ifd(34665)[37396] = (8, 6, 4, 2)
    return write(path, CLEAN, exif=exif, **options)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_point_goes_where_its_pixel_goes(orientation):
    pixels = np.zeros((5, 9, 1), np.uint8)
    pixels[1, 2] = 1
    result = upright(pixels, orientation)[..., 0]
    ((row, column),) = np.argwhere(result)
    assert Placement(result.shape[::-1], orientation).pixel(2.5, 1.5) == (column + 0.5, row + 0.5)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '<a:Regions><a:AppliedToDimensions a:w="40" a:h="20"/><a:RegionList><r:Bag>'
            '<r:li r:parseType="Resource"><a:Area a:x="0.2" a:y="0.3" a:w="0.1" a:h="0.2"/></r:li>'
            "</r:Bag></a:RegionList></a:Regions>",
            [40, 80, 0.7, 0.2, 0.2, 0.1],
        ),
        (
            "<a:Regions><a:RegionList><a:Area><r:Description><a:x>0.2</a:x><a:y>0.3</a:y><a:w>0.1</a:w>"
            "<a:h>0.2</a:h></r:Description></a:Area></a:RegionList></a:Regions>",
            [0.7, 0.2, 0.2, 0.1],
        ),
        (
            '<a:Regions><a:AppliedToDimensions a:w="20" a:h="40"/>'
            '<a:RegionList><a:Area a:x="0.2" a:y="0.3"/></a:RegionList></a:Regions>',
            [40, 80, 0.2, 0.3],
        ),
        ('<a:Regions><r:li a:Rectangle="0.1, 0.2, 0.3, 0.4"/></a:Regions>', [0.4, 0.1, 0.4, 0.3]),
        ('<a:RegionBoundary a:rbUnit="pixel" a:rbX="4" a:rbY="2" a:rbW="10" a:rbH="6"/>', [24, 8, 12, 20]),
        (
            "<a:FullPanoWidthPixels>90</a:FullPanoWidthPixels><a:FullPanoHeightPixels>45</a:FullPanoHeightPixels>",
            [180, 90],
        ),
        ("<a:FullPanoWidthPixels>90</a:FullPanoWidthPixels>", [180]),
    ],
)
def test_regions_and_panorama_sizes_follow(tmp_path, restore, before, after):
    xmp = f"""<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description xmlns:a="urn:a">
        <a:start/>{before}<a:end/></r:Description></r:RDF>"""
    with Image.open(restore(turned(tmp_path / "a.jpg", xmp=xmp.encode()), *TURNED_AND_DOUBLED)) as image:
        written = re.search("<a:start/>(.*)<a:end/>", image.info["xmp"].decode())[1]
        assert image.getexif().get_ifd(34665)[37396] == (28, 16, 4, 8)
    assert [float(number) for number in re.findall(r"[\d.]+", written)] == pytest.approx(after)


@pytest.mark.parametrize("format", ["jpeg", "tiff", "png", "webp"])
def test_photoshops_resources_are_kept_and_its_paths_follow(tmp_path, restore, format):
    def knot(x, y):
        return struct.pack(">H6i", 2, *[int(y * 2**24), int(x * 2**24)] * 3)

    rights = (Resource(1034, b"\1"), Resource(1035, b"https://example.org/terms"))
    resources = resource_bytes(
        None, [*rights, Resource(1036, b"thumbnail"), Resource(2000, knot(0.5, 0.25), b"Cut")]
    )
    source = turned(tmp_path / "a.jpg", extra=jpeg_segment(b"\xed", PREFIX + resources))
    kept = open_photo(restore(source, "--format", format, *TURNED_AND_DOUBLED)).pages[0].metadata.resources
    assert kept == (() if format == "webp" else (*rights, Resource(2000, knot(0.75, 0.5), b"Cut")))
    assert ("Photoshop" in restore.said) == (format == "webp")
