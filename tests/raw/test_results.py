"""RAW files through the command: the DNG, and the developed formats."""

import re
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from grainless.core.mosaics import BAYER, XTRANS, shifted
from grainless.files.opening import open_photo
from grainless.files.raw.preview import embedded_preview
from grainless.networks.raw import RawNetwork
from negatives import (
    BALANCE,
    by_libraw,
    counts,
    filtered,
    fractions,
    light,
    opcode_list,
    shot,
    stored_light,
    write_dng,
)
from scenes import psnr, write

RGB = light()
NOISY = shot(filtered(RGB))


def roughness(pixels):
    return np.median(abs(np.diff(pixels.astype(float), axis=1)))


def pixels_in(path):
    return open_photo(path).pages[0].picture.pixels


def assert_rendered_alike(source, result):
    before, after = by_libraw(source), by_libraw(result)
    assert before.shape == after.shape
    assert after.mean((0, 1)) == pytest.approx(before.mean((0, 1)), rel=0.02)
    return before, after


@pytest.mark.parametrize(
    "pattern", [*(shifted(BAYER, *corner) for corner in np.ndindex(2, 2)), shifted(XTRANS, 2, 1)]
)
def test_a_mosaic_is_demosaiced_and_denoised(tmp_path, restore, pattern):
    source = write_dng(tmp_path / "a.dng", shot(filtered(RGB, pattern)), pattern)
    plain, restored = (stored_light(restore(source, "--strength", strength)) for strength in (0, 1))
    assert restored.mean((0, 1)) == pytest.approx(RGB.mean((0, 1)), rel=0.01)
    assert psnr(restored, RGB, 1) > psnr(plain, RGB, 1) + 5.5


@pytest.mark.parametrize("truth", [RGB, RGB[..., 1:2]], ids=["linear", "monochrome"])
def test_a_sensor_with_no_mosaic_is_denoised(tmp_path, restore, truth):
    source = write_dng(tmp_path / "a.dng", shot(truth), None)
    result = restore(source)
    assert psnr(stored_light(result), truth, 1) > psnr(shot(truth), truth, 1) + 7
    assert_rendered_alike(source, result)
    assert pixels_in(restore(source, "--format", "png")).shape == truth.shape


def test_an_infrared_channel_is_kept(tmp_path, restore):
    infrared = np.random.default_rng(0).integers(65536, size=(96, 128, 1), dtype=np.uint16)
    source = write_dng(tmp_path / "a.dng", np.concatenate([counts(shot(RGB)), infrared], 2), None)
    stored = stored_light(restore(source))
    assert (np.rint(stored[..., 3:] * 65535) == infrared).all() and psnr(stored[..., :3], RGB, 1) > 47
    assert (tifffile.imread(restore(source, "--format", "tiff"))[..., 3:] == infrared).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_orientation_and_the_crop_are_kept_in_a_dng_and_applied_elsewhere(tmp_path, restore, orientation):
    tags = {274: ("H", [orientation]), 50719: ("H", [9, 4]), 50720: ("H", [100, 70])}
    source = write_dng(tmp_path / "a.dng", filtered(RGB)[:95, :127], tags=tags)
    result = restore(source)
    before, after = assert_rendered_alike(source, result)
    assert psnr(before, after, 1) > 40
    level = pixels_in(restore(write_dng(tmp_path / "b.dng", RGB, None), "--format", "tiff"))[4:74, 9:109]
    turned = level.swapaxes(0, 1) if orientation > 4 else level
    turned = turned[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    for path in (source, result):
        assert psnr(pixels_in(restore(path, "--format", "tiff")), turned, 65535) > 33
    assert embedded_preview(result).picture.pixels.shape == turned.shape


@pytest.mark.parametrize("order", "<>")
def test_the_dng_keeps_what_an_editor_needs(tmp_path, restore, order):
    warp = (1, struct.pack(">I8d", 1, 1, -0.1, 0, 0, 0, 0, 0.5, 0.5))
    camera = {
        50722: ("2i", fractions(np.eye(3))),
        50779: ("H", [17]),
        50730: ("2i", fractions([-0.35])),
        50736: ("2I", fractions([24, 70, 2.8, 2.8])),
        50740: ("B", b"Adobe\0the maker's notes"),
    }
    source = write_dng(tmp_path / "a.dng", NOISY, tags=camera | {51022: opcode_list(warp)}, byteorder=order)
    with tifffile.TiffFile(source) as original, tifffile.TiffFile(restore(source)) as result:
        for tag in (*camera, 271, 272, 50708, 50721, 50728, 50778):
            assert result.pages[0].tags[tag].value == original.pages[0].tags[tag].value
        picture = result.pages[0].pages[0]
        assert picture.tags[51022].value == original.pages[0].tags[51022].value
        assert (picture.photometric, picture.compression, picture.dtype) == (34892, 7, np.uint16)
    assert b"maker's notes" not in restore(source, "--no-location").read_bytes()


def test_a_developed_picture_has_its_distortion_undone(tmp_path, restore):
    spot = np.full((96, 128, 3), 0.02)
    spot[46:50, 98:102] = 0.3
    warp = (1, struct.pack(">I8d", 1, 0.9, 0, 0, 0, 0, 0, 0.5, 0.5))
    source = write_dng(tmp_path / "a.dng", spot, None, {51022: opcode_list(warp), 274: ("H", [6])})
    column = pixels_in(restore(source, "--format", "tiff", "--strength", 0))[:, 48, 1]
    assert np.flatnonzero(column > column.max() * 0.7).mean() + 0.5 == pytest.approx(64 + 36 / 0.9, abs=0.5)


def test_hot_pixels_go_while_stars_and_clipped_highlights_stay(tmp_path, restore):
    night, (rows, columns) = np.full((96, 128, 3), 0.02), np.indices((96, 128, 1))[:2]
    for row, column in ((20, 20), (21, 41), (40, 21)):
        night += 0.4 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / (2 * 0.9**2))
    night[60:90, 10:40], night[60:90, 60:90] = 3, [0.5, 3, 0.6]
    mosaic, hot = shot(filtered(night)), ([20, 31, 40, 9], [70, 81, 101, 110])
    mosaic[hot] = [[1], [0.5], [0.25], [1]]
    result = stored_light(restore(write_dng(tmp_path / "a.dng", mosaic)))
    assert abs(result[2:50, 60:120] - 0.02).max() < 0.008
    assert (result[10:50, 10:50] - 0.02).sum() == pytest.approx((night[10:50, 10:50] - 0.02).sum(), rel=0.15)
    assert result[[20, 21, 40], [20, 41, 21], 1].min() > 0.3
    assert (result[62:88, 12:38] == 1).all() and (result[62:88, 62:88, 1] == 1).all()
    assert result[65:85, 65:85].mean((0, 1)) == pytest.approx([0.5, 1, 0.6], abs=0.02)


def test_deep_shadows_stay_neutral(tmp_path, restore):
    """Clipping this noise at black would nearly double red."""
    grey = np.broadcast_to(0.003 / BALANCE, (192, 192, 3))
    result = stored_light(restore(write_dng(tmp_path / "a.dng", shot(filtered(grey), 2e-3))))
    assert result.mean((0, 1)) * BALANCE == pytest.approx([0.003] * 3, rel=0.12)


def test_the_level_and_the_strengths_work_as_for_other_photos(tmp_path, restore):
    source = write_dng(tmp_path / "a.dng", NOISY)
    full = stored_light(restore(source))
    found = float(re.search(r"noise level ([\d.]+) \(auto\)", restore.printed)[1])
    assert (stored_light(restore(source, "--noise", found)) == full).all()
    low, none = (stored_light(restore(source, "--noise", level)) for level in (found / 2, 0))
    assert roughness(none) > roughness(low) > 1.5 * roughness(full)
    grainy = stored_light(restore(source, "--strength", 0.5, "--colour-strength", 1))
    grain = ((grainy - full) * BALANCE).reshape(-1, 3)
    assert grain.std() > 0.003 and np.ptp(grain, 1).mean() < 0.02 * grain.std()


def test_developing_brightens_no_frame_by_its_own_content(tmp_path, restore):
    for stops, value in ((0, 118), (-2, 60)):  # sRGB's for 18% grey, and for a quarter of that
        grey = np.broadcast_to(0.09 * 2**stops / BALANCE, (64, 64, 3))
        source = write_dng(tmp_path / "a.dng", shot(filtered(grey), 1e-4))
        for format, scale, profile in (("tiff", 257, "Rec. 2020"), ("jpeg", 1, "sRGB")):
            result = restore(source, "--format", format)
            assert pixels_in(result).mean((0, 1)) / scale == pytest.approx([value] * 3, abs=1.5)
            with Image.open(result) as image:
                assert profile.encode("utf-16-be") in image.info["icc_profile"]
                assert image.getexif()[272] == "Camera" and 50706 not in image.getexif()


def test_other_steps_make_a_tiff_and_rule_out_dng(tmp_path, restore, command):
    source = write_dng(tmp_path / "a.dng", NOISY, tags={50719: ("H", [8, 8]), 50720: ("H", [60, 40])})
    result = restore(source, "--scale", 2)
    assert result.suffix == ".tif" and pixels_in(result).shape == (80, 120, 3)
    assert restore(source, "--model", "photo").suffix == ".tif"
    status, _, said = command("restore", source, "-o", tmp_path / "b.dng", "--scale", 2)
    assert status == 1 and "can only be denoised" in said


def test_tiles_join_without_seams(tmp_path, restore, monkeypatch):
    source = write_dng(tmp_path / "a.dng", shot(filtered(light(100, 400), XTRANS)), XTRANS)
    whole = stored_light(restore(source))
    monkeypatch.setattr(RawNetwork, "tile", 120)
    assert abs(stored_light(restore(source)) - whole).max() < 0.001


def test_a_mask_may_have_the_shape_of_the_default_crop(tmp_path, restore):
    source = write_dng(tmp_path / "a.dng", NOISY, tags={50719: ("H", [8, 4]), 50720: ("H", [60, 40])})
    mask = write(tmp_path / "mask.png", np.uint8(np.indices((40, 60))[1] < 30) * 255)
    full, none = (stored_light(restore(source, "--strength", strength)) for strength in (1, 0))
    assert (stored_light(restore(source, "--mask", mask)) == np.hstack([full[:, :38], none[:, 38:]])).all()


@pytest.mark.parametrize("size", [(2, 2), (5, 7), (3, 200)])
def test_a_tiny_mosaic_goes_through(tmp_path, restore, size):
    source = write_dng(tmp_path / "a.dng", np.full((*size, 1), 0.2))
    result = restore(source)
    assert stored_light(result) == pytest.approx(np.full((*size, 3), 0.2), abs=0.02)
    assert result.stat().st_size >= 100_000  # for RawTherapee


def test_every_sample_renders_in_libraw_as_its_original_does(data, restore):
    sources = [path for path in data.glob("files/*/*") if path.suffix.lower() in (".dng", ".kdc")]
    for source in sources:
        if source.stem not in ("jpeg_xl", "gain_map"):  # LibRaw knows neither
            assert_rendered_alike(source, restore(source))
    assert len(sources) >= 8


def test_the_reported_dngs_give_the_right_results(data, restore):
    def developed(name, *options):
        return pixels_in(restore(data / f"files/reported/{name}.dng", "--format", "tiff", *options)) / 65535

    def linear(name):
        return stored_light(restore(data / f"files/reported/{name}.dng"))

    for name in ("bayer", "xtrans"):
        wall = np.s_[:40, 30:65]  # the rest is so detailed that it is rough without any noise
        assert roughness(developed(name)[wall]) < 0.6 * roughness(developed(name, "--strength", 0)[wall])
    bayer = linear("bayer")
    assert linear("bayer_2_stops_under").mean() == pytest.approx(bayer.mean() / 4, rel=0.03)
    assert psnr(linear("jpeg_xl"), bayer, 1) > 40
    assert linear("gain_map")[:, -16:].mean() == pytest.approx(bayer[:, -16:].mean(), rel=0.03)
    assert developed("gain_map")[:, -16:].mean() == pytest.approx(
        developed("bayer")[:, -16:].mean(), rel=0.03
    )
    assert developed("cropped").shape == (160, 200, 3)
