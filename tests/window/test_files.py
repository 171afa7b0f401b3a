import json
import threading

from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage
from PySide6.QtWidgets import QAbstractSlider, QAbstractSpinBox, QComboBox, QLabel, QScrollBar

import grainless
from grainless_app.window.start import report_error
from scenes import noisy, read, scene, write

Key = Qt.Key


def test_a_dropped_file_opens(user, photo):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(photo)])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    event = QDropEvent(
        QPointF(9, 9), actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
    )
    user.window.dropEvent(event)
    user.wait()
    assert user.session.result.is_complete and event.dropAction() == Qt.DropAction.CopyAction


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
    (bad := photo.with_name("<b>bad & <img src=x>.png")).write_text("text")
    user.open(bad, photo)
    assert bad.name in user.told() and user.session.current.path == photo and user.session.result.is_complete
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText for label in user.window.status.findChildren(QLabel)
    )


def test_no_open_photo_can_be_saved_over(user, photo, clean):
    other = write(photo.with_name("other.png"), clean)
    user.open(photo, other)
    for path in (photo, other):
        before = path.read_bytes()
        user.save(path)
        assert "original" in user.told() and path.read_bytes() == before


def test_pages_are_stepped_through_and_all_saved(user, tmp_path):
    pages = [noisy(scene(40, 50, seed)) for seed in range(2)]
    user.open(write(tmp_path / "a.tif", pages[0], save_all=True, append_images=[Image.fromarray(pages[1])]))
    user.press(Key.Key_Up, user.window.stage.page)
    user.wait()
    assert (user.session.original.picture.pixels == pages[1]).all()
    with Image.open(user.save(tmp_path / "b.tif")) as result:
        for index, page in enumerate(pages):
            result.seek(index)
            assert result.tobytes() == grainless.restore(page).tobytes()


def test_export_all_uses_each_photos_settings_and_lists_failures(user, tmp_path):
    pixels = noisy(scene(40, 50))
    for name in ("a.png", "b.png"):
        write(tmp_path / "in" / name, pixels)
    (tmp_path / "in/c.png").write_text("")
    user.open(tmp_path / "in")
    user.click(user.controls.shared)
    strip = user.window.filmstrip
    user.qtbot.mouseClick(
        strip.viewport(), Qt.MouseButton.LeftButton, pos=strip.visualItemRect(strip.item(1)).center()
    )
    user.click(user.controls.task, "Upscale")
    user.click(user.window.export_all)
    dialog = user.window.export_dialog
    user.type(dialog.folder.edit, tmp_path / "out")  # and Enter
    user.wait()
    assert "2 of 3 saved" in dialog.status.text() and "c.png" in dialog.problems.item(0).text()
    assert (read(tmp_path / "out/a.png") == grainless.restore(pixels)).all()
    assert (read(tmp_path / "out/b.png") == grainless.restore(pixels, task="upscale")).all()


def test_a_folder_opens_in_natural_order_and_takes_the_samples_place(user, tmp_path):
    names = ["a.png", "B.png", "shot 2.png", "Shot 10.png"]
    for name in names:
        write(tmp_path / "in" / name, scene(20, 20))
    user.click(user.window.welcome.sample)
    user.open(tmp_path / "in")
    strip = user.window.filmstrip
    assert [strip.item(row).text() for row in range(strip.count())] == names
    user.click(user.window.export_all)
    assert user.window.export_dialog.folder.path == tmp_path / "in/restored"


def test_quitting_during_an_export_asks_and_cancelling_leaves_no_file(user, photo, tmp_path, gate):
    user.open(photo, wait=False)
    user.until(lambda: user.session.result)
    user.press(Key.Key_E, control=True)
    dialog = user.window.export_dialog
    dialog.folder.edit.setText(str(tmp_path / "out"))
    user.click(dialog.start)
    asked = user.answer(yes=False)
    assert not user.window.close() and "still being saved" in asked[0]
    user.click(dialog, "Cancel")
    threading.Timer(0.1, gate.release, [1000]).start()
    user.answer(yes=True)
    assert user.window.close() and not (tmp_path / "out").exists()


def test_choices_are_remembered(user, photo):
    user.open(photo)
    user.click(user.controls.task, "JPEG damage")
    user.click(user.window.stage.views, "Removed")
    user.window.close()
    user.start()
    assert (user.session.settings.task, user.canvas.view) == ("deblock", "removed")
    assert user.window.preferences.recent == [str(photo)]


def test_preferences_of_format_1_open_and_broken_ones_do_no_harm(user, home):
    settings = {"task": "upscale", "model": "gone", "scale": 4, "strength": 0.5, "colour_strength": None}
    (home / "preferences.json").write_text(
        json.dumps({"format": 1, "theme": "dark", "view": 7, "settings": settings})
    )
    user.start()
    assert (user.session.settings.scale, user.session.settings.model, user.canvas.view) == (4, None, "wipe")
    assert user.window.palette().window().color().lightness() < 80
    (home / "preferences.json").write_text("{broken")
    user.start()
    assert user.session.settings.task == "denoise"


def test_the_window_fits_a_small_screen_and_its_controls_have_names(user, photo, clean):
    user.open(photo, write(photo.with_name("x" * 200 + ".png"), clean))
    user.press(Key.Key_I, control=True)
    user.window.show_training()
    size = user.window.minimumSizeHint()
    assert size.width() <= 1366 and size.height() <= 700
    controls = [
        c for kind in (QAbstractSlider, QAbstractSpinBox, QComboBox) for c in user.window.findChildren(kind)
    ]
    assert [
        c for c in controls if c.isVisible() and not isinstance(c, QScrollBar) and not c.accessibleName()
    ] == []


def test_an_unexpected_error_is_shown_and_logged(user, photo, home, monkeypatch):
    monkeypatch.setattr("grainless.pipeline.restoration.measure_noise", lambda *_: 1 / 0)
    with user.qtbot.captureExceptions() as errors:
        user.open(photo)
    report_error(user.window, *errors.pop())
    assert "ZeroDivisionError" in user.told() and "_noise_level" in (home / "errors.log").read_text()
    user.click(user.controls.task, "JPEG damage")
    user.wait()
    assert user.session.result.is_complete
