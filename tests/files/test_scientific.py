"""Stacks, maps, scans and data on a scale of its own. tifffile makes the files and reads them back."""

import json

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from grainless.files.no_data import hide_no_data, mark_no_data
from grainless.files.opening import open_photo
from grainless.files.ranges import data_range
from scenes import noisy, psnr, read, scene, write

CLEAN = scene(48, 64)
NOISY = noisy(CLEAN)
TWELVE_BITS = NOISY[..., 0] * np.uint16(16)
UNCHANGED = ("--strength", 0)
MAP = [
    (33550, "d", 3, (10, 10, 0)),
    (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
]


def roughness(pixels):
    return np.median(np.abs(np.diff(pixels.astype(float), axis=1)))


def is_denoised(result, source):
    return roughness(result) < 0.6 * roughness(source)


def stack(*shape):
    return np.random.default_rng(0).integers(4096, size=(*shape, 16, 24), dtype=np.uint16)


@pytest.fixture
def tiff(tmp_path):
    def make(pixels, name="a.tif", **options):
        tifffile.imwrite(tmp_path / name, pixels, **options)
        return tmp_path / name

    return make


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("scale", [1, 2])
def test_a_hyperstack_keeps_its_axes_labels_and_calibration(tiff, restore, scale, order):
    labels = [f"plane {n}" for n in range(12)]
    facts = {"axes": "TZCYX", "unit": "um", "spacing": 2.0, "xorigin": 3, "Labels": labels, "Info": "Notes"}
    source = tiff(stack(2, 3, 2), imagej=True, resolution=(4, 4), metadata=facts, byteorder=order)
    with tifffile.TiffFile(restore(source, *UNCHANGED, *["--scale", 2] * (scale - 1))) as file:
        series, kept = file.series[0], file.imagej_metadata
        assert (series.axes, series.shape) == ("TZCYX", (2, 3, 2, 16 * scale, 24 * scale))
        assert (kept["Labels"], kept["Info"], kept["unit"], kept["spacing"]) == (labels, "Notes", "um", 2)
        assert kept["xorigin"] == 3 * scale and series.dataoffset  # ImageJ needs the planes in one run
        assert (file.pages[0].resolution, file.pages[0].resolutionunit) == ((4 * scale, 4 * scale), 1)
        assert scale > 1 or (series.asarray() == stack(2, 3, 2)).all()


@pytest.mark.parametrize("options", [{"imagej": True, "byteorder": ">"}, {"photometric": "minisblack"}])
def test_a_stack_with_one_directory_keeps_every_plane(tiff, restore, options):
    source = tiff(stack(6), truncate=True, **options)
    assert (tifffile.imread(restore(source, *UNCHANGED)) == stack(6)).all()


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"imagej": True, "truncate": True}, {"compression": "lzw"}]
)
def test_a_stack_that_is_cut_short_is_refused(tiff, restore, options):
    source = tiff(stack(6), **options)
    source.write_bytes(source.read_bytes()[:3000])
    assert restore(source, status=1) is None and "cut short" in restore.said


def test_a_metamorph_stack_keeps_every_plane(tiff, restore):
    times = np.tile(np.uint32([1, 1, 2450000, 1, 2450000, 1]), 6).tolist()
    source = tiff(stack(6)[0], metadata=None, extratags=[(33628, "2I", 18, times), (33629, "2I", 18, times)])
    data = bytearray(source.read_bytes() + stack(6)[1:].tobytes())
    for tag in (33628, 33629):  # they count planes, and not values
        data[data.index(tag.to_bytes(2, "little")) + 4] = 6
    source.write_bytes(data)
    assert (tifffile.imread(restore(source, *UNCHANGED), key=range(6)) == stack(6)).all()
    assert "MetaMorph" in restore.said


def test_display_ranges_go_when_the_depth_changes(tiff, restore):
    source = tiff(stack(2), imagej=True, metadata={"axes": "CYX", "max": 3000, "Ranges": (0, 3000) * 2})
    for options, ranges in (((), {"max", "Ranges"}), (("--bits", 8), set())):
        with tifffile.TiffFile(restore(source, *options, *UNCHANGED)) as file:
            assert file.imagej_metadata.keys() & {"max", "Ranges"} == ranges and file.series[0].axes == "CYX"


def test_imagejs_colour_table_leaves_the_measurements_alone(tiff, restore):
    table = np.outer([1, 0, 0], np.arange(256) * 256).astype(np.uint16)
    with tifffile.TiffFile(restore(tiff(NOISY[..., 0], imagej=True, colormap=table), *UNCHANGED)) as file:
        assert (file.asarray() == NOISY[..., 0]).all() and (file.pages[0].colormap == table).all()


def test_ome_sizes_and_regions_follow_the_scale_and_no_plane_names_the_original(tiff, restore):
    planes = "".join(
        f'<TiffData IFD="{z}" FirstZ="{z}"><UUID FileName="a.ome.tif">urn:uuid:1</UUID></TiffData>'
        for z in (0, 1)
    )
    description = f"""<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"
        UUID="urn:uuid:1"><Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint16"
        SizeX="24" SizeY="16" SizeZ="2" SizeC="1" SizeT="1" PhysicalSizeX="0.5" PhysicalSizeY="0.5"
        PhysicalSizeZ="3"><Channel ID="Channel:0" Name="DAPI"/>{planes}</Pixels></Image>
        <ROI ID="ROI:0"><Union><Rectangle X="1" Y="2" Width="3" Height="4"/></Union></ROI></OME>"""
    result = restore(
        tiff(stack(2), "a.ome.tif", description=description, metadata=None), "--scale", 2, *UNCHANGED
    )
    with tifffile.TiffFile(result) as file:
        assert (file.series[0].kind, file.series[0].axes, file.series[0].shape) == ("ome", "ZYX", (2, 32, 48))
        ome = tifffile.xml2dict(file.ome_metadata)["OME"]
    pixels = ome["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == [0.25, 0.25, 3]
    assert ome["ROI"]["Union"]["Rectangle"] == {"X": 2, "Y": 4, "Width": 6, "Height": 8}
    assert pixels["Channel"]["Name"] == "DAPI" and b"a.ome.tif" not in result.read_bytes()


def test_tifffiles_own_shape_follows_the_scale(tiff, restore):
    source = tiff(stack(2, 3), photometric="minisblack", metadata={"axes": "TZYX", "note": "kept"})
    with tifffile.TiffFile(restore(source, "--scale", 2, *UNCHANGED)) as file:
        assert json.loads(file.pages[0].description) == {
            "shape": [2, 3, 32, 48],
            "axes": "TZYX",
            "note": "kept",
        }
        assert file.asarray().shape == (2, 3, 32, 48)


def test_another_format_says_that_the_calibration_is_lost(tiff, restore):
    result = restore(tiff(stack(), imagej=True, extratags=MAP), "--format", "png", *UNCHANGED)
    assert "ImageJ axes" in restore.said and "position on the map" in restore.said
    assert b"ImageJ" not in result.read_bytes()


@pytest.mark.parametrize(
    ("dtype", "mark"),
    [
        ("uint16", 65535),
        ("uint16", 0),
        ("int16", -9999),
        ("float32", np.nan),
        ("float32", -3.4028234663852886e38),
    ],
)
def test_a_no_data_area_is_kept_and_not_smeared(tiff, restore, dtype, mark):
    pixels = TWELVE_BITS.astype(dtype)
    pixels[:20, :30] = mark
    result = tifffile.imread(restore(tiff(pixels, extratags=[*MAP, (42113, "s", 0, str(mark))])))
    assert result.dtype == dtype and np.array_equal(result[:20, :30], pixels[:20, :30], equal_nan=True)
    assert is_denoised(result[20:], pixels[20:])
    assert psnr(result[20:22, :30] / 16, CLEAN[20:22, :30, 0]) > 29


@given(st.integers(0, 2**32 - 1), st.floats(0, 1))
def test_hiding_no_data_keeps_every_measurement(seed, share):
    rng = np.random.default_rng(seed)
    pixels = np.where(rng.random((7, 5, 1)) < share, 9, rng.integers(9, size=(7, 5, 1))).astype(np.uint8)
    hidden, _ = hide_no_data(pixels, False, 9)
    assert (hidden[..., 0] != 9).all()
    assert (mark_no_data(hidden[..., :1], pixels[..., 0] == 9, 9) == pixels).all()


@pytest.mark.parametrize(("raster_type", "tie"), [(1, 0), (2, 0.5)])
def test_an_enlarged_map_covers_the_same_ground(tiff, restore, raster_type, tie):
    pixels = TWELVE_BITS.copy()
    pixels[:20, :30] = 65535
    items = '<GDALMetadata><Item name="STATISTICS_MEAN">1</Item><Item name="SITE">Here</Item></GDALMetadata>'
    keys = (34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, raster_type))
    source = tiff(pixels, extratags=[*MAP[:2], keys, (42112, "s", 0, items), (42113, "s", 0, "65535")])
    with tifffile.TiffFile(restore(source, "--scale", 2)) as file:
        tags, result = file.pages[0].tags, file.asarray()
        assert tags[33550].value == (5, 5, 0) and tags[33922].value == (tie, tie, 0, 500000, 4000000, 0)
        assert "Here" in tags[42112].value and "STATISTICS" not in tags[42112].value
    assert (result[:40, :60] == 65535).all() and (result > 4095).sum() == 40 * 60


def test_a_turned_map_covers_the_same_ground(tiff, restore):
    with tifffile.TiffFile(
        restore(tiff(TWELVE_BITS, extratags=[*MAP, (274, "H", 1, 6)]), *UNCHANGED)
    ) as file:
        matrix = np.reshape(file.pages[0].tags[34264].value, (4, 4))
    # The stored top left corner is now at the top right.
    assert (matrix @ [48, 0, 0, 1])[:2] == pytest.approx((500000, 4000000), abs=1e-3)
    assert (matrix @ [0, 64, 0, 1])[:2] == pytest.approx((500640, 3999520), abs=1e-3)


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_infrared_is_not_alpha(tiff, restore, planar):
    pixels = np.dstack([NOISY, np.zeros_like(NOISY[..., 0])]) * np.uint16(257)
    pixels[:, 32:, 3] = 60000
    stored = pixels if planar == "contig" else np.moveaxis(pixels, 2, 0)
    source = tiff(stored, photometric="rgb", extrasamples=[0], planarconfig=planar)
    with tifffile.TiffFile(restore(source)) as file:
        assert file.pages[0].extrasamples == (0,)
        result = file.asarray() if planar == "contig" else np.moveaxis(file.asarray(), 0, 2)
    assert (result[..., 3] == pixels[..., 3]).all() and is_denoised(result[:, :32, :3], pixels[:, :32, :3])
    assert read(restore(source, "--format", "png", "--scale", 2)).shape == (96, 128, 3)
    assert "infrared" in restore.said


@pytest.mark.parametrize("count", [2, 5])
def test_each_channel_of_a_grey_picture_is_denoised(tiff, restore, count):
    pixels = np.dstack([noisy(CLEAN[..., 0], seed=seed) for seed in range(count)])
    with tifffile.TiffFile(restore(tiff(pixels, photometric="minisblack", planarconfig="contig"))) as file:
        assert file.pages[0].extrasamples == (0,) * (count - 1)
        assert all(is_denoised(file.asarray()[..., n], pixels[..., n]) for n in range(count))


@pytest.mark.parametrize("subfile_type", [1, 4])
def test_a_scans_infrared_page_is_kept_and_its_thumbnail_is_not(tmp_path, restore, subfile_type):
    with tifffile.TiffWriter(source := tmp_path / "a.tif") as file:
        file.write(NOISY, metadata=None)
        file.write(NOISY[::4, ::4], subfiletype=1, metadata=None)
        file.write(TWELVE_BITS, extratags=[(254, "I", 1, subfile_type)], metadata=None)
    with tifffile.TiffFile(restore(source)) as file:
        assert len(file.pages) == 2 and file.pages[1].subfiletype == subfile_type
        assert (file.pages[1].asarray() == TWELVE_BITS).all()
    with tifffile.TiffFile(restore(source, "--scale", 2, *UNCHANGED)) as file:
        assert file.pages[1].shape == (96, 128)


def test_a_picture_under_its_thumbnail_is_the_one_restored(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(NOISY[::4, ::4], subfiletype=1, subifds=1, software="Scanner")
        file.write(NOISY, software=False)
    (page,) = open_photo(tmp_path / "a.tif").pages
    assert (page.picture.pixels == NOISY).all() and page.metadata.exif.main.data(305) == b"Scanner\0"


@pytest.mark.parametrize("suffix", [".tif", ".heic", ".avif"])
def test_premultiplied_alpha_is_read_as_such(tmp_path, suffix):
    pixels, path = np.dstack([CLEAN // 2, np.full((48, 64), 128, np.uint8)]), tmp_path / f"a{suffix}"
    if suffix == ".tif":
        tifffile.imwrite(path, pixels, extrasamples=[1])
    elif suffix == ".heic":
        pillow_heif.from_bytes("RGBa", (64, 48), pixels.tobytes()).save(path, quality=95)
    else:
        write(path, np.dstack([CLEAN, pixels[..., 3]]), alpha_premultiplied=True, quality=95)
    assert psnr(open_photo(path).pages[0].picture.pixels[..., :3], CLEAN) > 30


@pytest.mark.parametrize("fault", ["hot pixel", "hot column", "hot cluster", "camera"])
def test_12_bit_data_is_denoised_whatever_else_it_has(tiff, restore, fault):
    pixels = TWELVE_BITS.copy()
    hot = {"hot pixel": np.s_[5, 5], "hot column": np.s_[:, 5], "hot cluster": np.s_[4:7, 4:7]}.get(
        fault, np.s_[:0]
    )
    pixels[hot] = 65535
    result = tifffile.imread(restore(tiff(pixels, extratags=[(271, "s", 0, "Maker")] * (fault == "camera"))))
    assert psnr(result[:, 16:] / 16, CLEAN[:, 16:, 0]) > 31


@pytest.mark.parametrize("gain", [1, 1000])
def test_a_float_highlight_neither_stops_denoising_nor_shifts_the_mean(tiff, restore, gain):
    pixels = NOISY * np.float32(gain / 255)
    pixels[4:7, 4:7] = 500 * gain
    result = tifffile.imread(restore(tiff(pixels, photometric="rgb")))
    assert is_denoised(result[12:], pixels[12:]) and result[5, 5] == pytest.approx([500 * gain] * 3, rel=0.01)
    assert result[12:].mean() == pytest.approx(pixels[12:].mean(), rel=0.01)


def test_stars_are_not_taken_for_hot_pixels():
    rows, columns = np.mgrid[-50:50, -50:50]
    sky = 900 + 60000 * np.exp(-(rows**2 + columns**2) / 12)
    assert data_range(sky.astype(np.uint16)[..., None], None) == (0, 65535)


@pytest.mark.parametrize(
    ("mode", "suffix"), [("1", ".png"), ("1", ".tif"), ("1", ".bmp"), ("P", ".gif"), ("RGB", ".png")]
)
def test_a_dithered_picture_keeps_its_pixels(tmp_path, restore, mode, suffix):
    dots = Image.fromarray(CLEAN).convert("1")
    dots.convert(mode).save(source := tmp_path / f"a{suffix}")
    with Image.open(restore(source)) as result:
        assert result.convert("L").tobytes() == dots.convert("L").tobytes()
