import json
import sys

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QColorSpace, QFileOpenEvent, QGuiApplication, QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QScrollBar,
)

import grainless
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless_app.window.start import open_window, report_error
from scenes import noisy, read, scene, write

Key = Qt.Key


def test_a_dropped_file_opens(user, photo):
    assert user.drop(photo) == Qt.DropAction.CopyAction and user.restoration.is_complete


def test_a_pasted_picture_is_restored_and_copied_back(user, photo):
    QGuiApplication.clipboard().setImage(QImage(str(photo)))
    user.press(Key.Key_V, control=True)
    user.wait()
    user.press(Key.Key_C, control=True)
    user.wait()
    QGuiApplication.clipboard().image().save(str(copied := photo.with_name("copied.png")))
    QGuiApplication.clipboard().clear()
    assert (read(copied) == grainless.restore(read(photo))).all()


def test_a_bad_file_is_named_as_plain_text_and_the_window_goes_on(user, photo):
    name = "&lt;b&gt;bad &amp;.png" if sys.platform == "win32" else "<b>bad & <img src=x>.png"
    (bad := photo.with_name(name)).write_text("text")
    user.open(bad, photo)
    assert bad.name in user.canvas.message and user.shoot.marks_of(user.shoot.current) == ["failed"]
    assert "<b>" not in user.window.filmstrip.model().index(0).data(Qt.ItemDataRole.ToolTipRole)
    user.press(Key.Key_Right)
    user.wait()
    assert user.shoot.current.path == photo and user.restoration.is_complete
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText for label in user.window.status.findChildren(QLabel)
    )


def test_no_open_photo_can_be_saved_over(user, photo, clean):
    other = write(photo.with_name("other.png"), clean)
    user.open(photo, other)
    user.window.inspector.load_reference(reference := write(photo.with_name("clean.png"), clean))
    user.wait()
    for path in (photo, other, reference):
        before = path.read_bytes()
        user.save(path)
        assert "original" in user.told() and path.read_bytes() == before


def test_a_photo_that_cannot_be_restored_stays_in_view_with_the_reason(user, photo, monkeypatch):
    user.open(photo)
    monkeypatch.setattr("grainless.core.settings.MAX_PIXELS", 50_000)
    user.click(user.upscale.switch)
    user.wait()
    assert "limit" in user.viewer.banner.text.text() and user.window.status.message.text() == "Not restored"
    user.press(Key.Key_Z, control=True)
    user.wait()
    assert user.restoration.is_complete and user.shoot.marks_of(user.shoot.current) == []


def test_pages_are_stepped_through_and_all_saved(user, tmp_path):
    pages = [noisy(scene(40, 50, seed)) for seed in range(2)]
    user.open(write(tmp_path / "a.tif", pages[0], save_all=True, append_images=[Image.fromarray(pages[1])]))
    user.press(Key.Key_Up, user.viewer.page)
    user.wait()
    assert (user.previewer.original.picture.pixels == pages[1]).all()
    with Image.open(user.save(tmp_path / "b.tif")) as result:
        for index, page in enumerate(pages):
            result.seek(index)
            assert result.tobytes() == grainless.restore(page).tobytes()


def test_a_folder_opens_in_natural_order_and_takes_the_samples_place(user, tmp_path):
    names = ["a.png", "B.png", "shot 2.png", "Shot 10.png"]
    for name in names:
        write(tmp_path / "in" / name, scene(20, 20))
    user.click(user.window.welcome.sample)
    user.open(tmp_path / "in")
    assert user.names == names


def test_finder_opens_a_photo_and_the_screen_is_told_that_colours_are_srgb(user, photo, qapp, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    user.windows.append(window := open_window(qapp, []))
    qapp.sendEvent(qapp, QFileOpenEvent(str(photo)))
    user.until(lambda: window.previewer.result)
    assert window.session.shoot.current.path == photo
    assert window.windowHandle().requestedFormat().colorSpace() == QColorSpace(
        QColorSpace.NamedColorSpace.SRgb
    )


def test_choices_are_remembered(user, photo):
    user.open(photo)
    user.click(user.viewer.views, "Removed")
    user.choose("File", "Leave Out the Location")
    user.restart()
    assert user.canvas.view == "removed" and not user.window.preferences.keep_location
    assert user.window.preferences.recent == [str(photo)]


def test_preferences_of_format_1_open_and_broken_ones_do_no_harm(user, home):
    def start_with(text):
        (home / "preferences.json").write_text(text)
        user.start()
        return user.shoot.settings

    old = {"task": "upscale", "model": "gone", "scale": 4, "strength": 0.5, "colour_strength": None}
    settings = start_with(json.dumps({"format": 1, "theme": "dark", "view": 7, "settings": old}))
    assert settings == Settings(scale=4).only(Step.UPSCALE).with_step(Step.UPSCALE, strength=0.5)
    assert user.canvas.view == "wipe" and user.window.palette().window().color().lightness() < 80
    untouched = {"task": "denoise", "model": None, "scale": 2, "strength": 1.0, "colour_strength": None}
    assert start_with(json.dumps({"format": 1, "settings": untouched})) == Settings()
    assert start_with("{broken") == Settings()


def test_the_window_fits_a_small_screen_and_its_controls_have_names(user, photo, clean):
    user.open(photo, write(photo.with_name("x" * 200 + ".png"), clean))
    user.save(photo.with_name("y" * 200 + ".png"))
    for card in (user.deblock, user.sharpen, user.upscale):
        user.click(card.switch)
    user.press(Key.Key_B)
    user.press(Key.Key_E, control=True)
    user.window.dialogs.show_training()
    size = user.window.minimumSizeHint()
    assert size.width() <= 960 and size.height() <= 480  # a 1920×1080 screen at 200%
    user.press(Key.Key_I, control=True)
    assert user.window.minimumSizeHint().width() <= 1366
    kinds = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox)
    controls = [each for kind in kinds for each in user.window.findChildren(kind) if each.isVisible()]
    controls = [each for each in controls if not isinstance(each, QScrollBar)]
    assert [
        c for c in controls if not QAccessible.queryAccessibleInterface(c).text(QAccessible.Text.Name)
    ] == []
    assert [c for c in controls if not c.focusPolicy() & Qt.FocusPolicy.TabFocus and not c.group()] == []


def test_an_unexpected_error_is_shown_and_logged(user, photo, home, monkeypatch):
    monkeypatch.setattr("grainless.pipeline.automatic.measure_noise", lambda *_: 1 / 0)
    with user.qtbot.captureExceptions() as errors:
        user.open(photo)
    report_error(user.window, *errors.pop())
    assert "ZeroDivisionError" in user.told() and "automatic.py" in (home / "errors.log").read_text()
    user.session.change("", Settings().only(Step.DEBLOCK))
    user.wait()
    assert user.restoration.is_complete
