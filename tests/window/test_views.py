import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

import grainless
from grainless.files.profiles import profile_for_code_points
from scenes import noisy, psnr, read, scene, write

Key = Qt.Key


@pytest.fixture
def pictures(user, photo):
    user.open(photo)
    user.click(user.viewer.actual)
    return read(photo), grainless.restore(read(photo))


def test_the_wipe_shows_before_then_after_and_can_be_dragged(user, pictures):
    before, after = pictures
    assert (user.seen()[:, :80] == before[:, :80]).all() and (user.seen()[:, 120:] == after[:, 120:]).all()
    middle = user.canvas.rect().center()
    user.drag(middle, middle + QPoint(150, 0))
    assert (user.seen() == before).all()


def test_side_by_side_shows_both_whole(user, pictures):
    user.click(user.viewer.views, "Side by side")
    assert all((user.seen(pane) == picture).all() for pane, picture in enumerate(pictures))


def test_holding_space_shows_the_original(user, pictures):
    user.press(Key.Key_F7)
    user.qtbot.keyPress(user.canvas, Key.Key_Space)
    assert (user.seen() == pictures[0]).all()
    user.qtbot.keyRelease(user.canvas, Key.Key_Space)
    assert (user.seen() == pictures[1]).all()


def test_the_removed_view_amplifies_the_difference(user, pictures):
    user.click(user.viewer.views, "Removed")
    assert np.abs(user.seen() - (128 + 5 * (pictures[0].astype(int) - pictures[1])).clip(0, 255)).max() <= 4


def test_magnified_pixels_are_sharp(user, pictures):
    user.press(Key.Key_F7)
    user.canvas.zoom_to(3)
    assert (user.seen() == pictures[1].repeat(3, 0).repeat(3, 1)).all()


def test_zoom_keeps_the_point_under_the_cursor_and_the_view_stays_through_changes(user, pictures):
    view, spot, keys = user.canvas.viewport, QPointF(300, 200), Qt.KeyboardModifier.NoModifier
    user.canvas.zoom_to(8)
    under = view.to_photo(300, 200)
    wheel = QWheelEvent(
        spot,
        spot,
        QPoint(),
        QPoint(0, 480),
        Qt.MouseButton.NoButton,
        keys,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    device = QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(
        Qt.NativeGestureType.ZoomNativeGesture, device, 2, spot, spot, spot, 0.25, QPointF()
    )
    for event in (wheel, pinch):
        QApplication.sendEvent(user.canvas, event)
    assert view.zoom == pytest.approx(20) and view.to_photo(300, 200) == pytest.approx(under, abs=0.2)
    user.drag(QPoint(100, 100), QPoint(140, 80))
    assert view.to_photo(340, 180) == pytest.approx(under, abs=0.2)
    visible = view.visible
    user.click(user.upscale.switch)
    user.wait()
    assert view.visible == visible
    user.click(user.viewer.fit)
    assert view.visible == user.previewer.original.area


@pytest.mark.parametrize("is_enlarged", [False, True])
def test_a_large_photo_is_drawn_right_from_its_smaller_levels(user, tmp_path, is_enlarged):
    clean = scene(301, 2101)
    user.open(write(tmp_path / "wide.png", noisy(clean, 3)))
    if is_enlarged:
        user.click(user.upscale.switch)
    user.press(Key.Key_F7)
    seen = user.seen()
    assert psnr(seen, np.array(Image.fromarray(clean).resize(seen.shape[1::-1]))) > 32


def test_a_small_photo_grows_in_the_view_when_it_is_upscaled(user, tmp_path):
    user.open(write(tmp_path / "small.png", scene(20, 24)))
    width = user.seen().shape[1]
    user.click(user.upscale.switch)
    user.click(user.upscale.scale, "4×")
    assert user.seen().shape[1] == 4 * width
    user.click(user.upscale.switch)
    user.click(user.viewer.actual)
    user.click(user.upscale.switch)
    assert user.seen().shape[1] == 4 * 24 and user.viewer.zoom.text() == "100%"


def test_exposure_lifts_both_halves_of_the_view_and_is_not_saved(user, tmp_path):
    pixels = np.full((80, 80), 257 * 60, np.uint16)
    pixels[60:] = 65535
    user.open(write(tmp_path / "deep.png", pixels))
    user.click(user.viewer.views, "Side by side")
    user.type(user.viewer.exposure.number, 2)
    assert all(user.seen(pane)[20, 20].tolist() == pytest.approx([118] * 3, abs=1) for pane in (0, 1))
    assert read(user.save(tmp_path / "result.png"))[20, 20] == pytest.approx(257 * 60, rel=0.01)


def test_colour_is_managed_and_alpha_lies_on_a_chequerboard(user, tmp_path):
    pixels = np.full((60, 60, 4), (234, 51, 35, 255), np.uint8)
    pixels[30:, :, 3] = 0
    user.open(write(tmp_path / "p3.png", pixels, icc_profile=profile_for_code_points(12, 13, False)))
    user.click(user.viewer.actual)
    assert user.seen()[5, 5].tolist() == pytest.approx([255, 0, 0], abs=4)
    assert set(np.unique(user.seen()[50:, :12])) == {0x99, 0xCC}


def test_a_black_and_white_scan_is_shown_as_it_will_be_saved(user, tmp_path, clean):
    user.open(write(tmp_path / "scan.png", noisy(clean)[..., 0] > 120))
    user.press(Key.Key_F7)
    user.click(user.viewer.actual)
    assert (user.seen()[..., 0] == 255 * read(user.save(tmp_path / "result.png"))).all()


def test_the_inspector_reads_values_and_scores_against_a_reference(
    user, pictures, clean, tmp_path, monkeypatch
):
    user.press(Key.Key_I, control=True)
    inspector = user.window.inspector
    user.qtbot.mouseMove(user.canvas, QPoint(*user.canvas.viewport.to_pane(7, 9)))
    user.until(lambda: "x 7, y 9" in inspector.values.text())
    assert all("  ".join(map(str, picture[9, 7])) in inspector.values.text() for picture in pictures)
    monkeypatch.setattr(
        QFileDialog, "getOpenFileName", lambda *_, **__: (str(write(tmp_path / "c.png", clean)), "")
    )
    user.click(inspector.load)
    user.until(lambda: "SSIM 0" in inspector.scores.text())
    assert all(f"{psnr(picture, clean):.2f} dB" in inspector.scores.text() for picture in pictures)
    assert len(inspector.histogram.listDataItems()) == 3


@pytest.mark.parametrize("presses", [0, 1, 2])
def test_the_inspector_damages_a_copy_and_scores_its_repair(user, clean, tmp_path, presses):
    user.open(write(tmp_path / "clean.png", clean))
    user.press(Key.Key_I, control=True)
    inspector = user.window.inspector
    for _ in range(presses):
        user.press(Key.Key_Down, inspector.damage)
    user.click(inspector.apply)
    user.until(lambda: "SSIM 0" in inspector.scores.text())
    before, after = (float(line.split()[1]) for line in inspector.scores.text().splitlines())
    assert after > before + 1 and len(user.shoot.documents) == 2
