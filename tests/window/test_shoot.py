import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog

import grainless
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless_app.state.documents import Document
from scenes import read, scene, write

Key, Modifier = Qt.Key, Qt.KeyboardModifier


def marks(user):
    return [user.shoot.marks_of(document) for document in user.shoot.documents]


def offsets(user):
    return [user.shoot.settings_of(document).noise_offset for document in user.shoot.documents]


def test_each_photo_keeps_its_own_settings_and_a_new_one_starts_on_auto(user, folder, photo):
    user.open(folder)
    user.click(user.denoise.mode, "Manual")
    user.type(user.denoise.level.number, 40)
    user.pick(1)
    assert user.shoot.settings == Settings() and user.denoise.mode.value == "auto"
    user.pick(0)
    assert user.denoise.level.value == user.restoration.noise == 40
    user.open(photo)
    assert user.shoot.settings == Settings() and marks(user) == [["adjusted"], *[[]] * 5]


def test_everything_is_as_it_was_after_a_restart_and_the_folder_is_untouched(user, folder):
    files = {path: path.read_bytes() for path in folder.iterdir()}
    user.open(folder)
    user.pick(2)
    user.type(user.denoise.offset.number, 3)
    user.press(Key.Key_B)
    user.drag(user.canvas.rect().center(), user.canvas.rect().center() + QPoint(30, 9))
    user.press(Key.Key_B)
    user.press(Key.Key_F7)
    before = user.seen()
    user.restart()
    assert user.shoot.current.name == "c.png" and offsets(user) == [0, 0, 3, 0, 0]
    assert user.shoot.current.adjustments.masks and (user.seen() == before).all()
    assert {path: path.read_bytes() for path in folder.iterdir()} == files


def test_a_new_shoot_takes_the_place_of_yesterdays_unless_work_on_that_has_gone_on(user, folder, photo):
    user.open(folder)
    user.restart()
    user.open(photo)
    assert user.names == ["photo.png"]
    user.press(Key.Key_Z, control=True)
    assert len(user.names) == 6
    user.restart()
    user.pick(1)
    user.open(write(photo.with_name("more.png"), scene(20, 20)))
    assert len(user.names) == 7


def test_settings_are_copied_and_applied_to_a_selection_in_one_step_of_undo(user, folder):
    user.open(folder)
    user.type(user.denoise.offset.number, 2)
    user.press(Key.Key_C, control=True, shift=True)
    user.pick(2)
    user.pick(4, Modifier.ControlModifier)
    user.press(Key.Key_V, control=True, shift=True)
    assert offsets(user) == [2, 0, 2, 0, 2]
    user.pick(1)
    user.pick(3, Modifier.ShiftModifier)
    user.type(user.denoise.offset.number, -1)
    user.click(user.window.apply)
    assert offsets(user) == [2, -1, -1, -1, 2]
    user.press(Key.Key_Z, control=True)
    assert offsets(user) == [2, 0, 2, -1, 2]


def test_every_change_is_undone_and_redone(user, folder):
    def state():
        return user.names, [document.adjustments for document in user.shoot.documents], user.shoot.defaults

    def drag_strength():
        slider = user.denoise.strength.slider
        user.qtbot.mousePress(slider, Qt.MouseButton.LeftButton, pos=slider.rect().center())
        for across in (5, 10, 15):
            user.qtbot.mouseMove(slider, slider.rect().center() - QPoint(across, 0))
        user.qtbot.mouseRelease(slider, Qt.MouseButton.LeftButton)

    user.open(folder)
    user.press(Key.Key_B)
    states = [state()]
    for change in (
        lambda: user.drag(user.canvas.rect().center(), user.canvas.rect().center() + QPoint(40, 0)),
        drag_strength,
        lambda: user.click(user.viewer.brush.invert),
        lambda: user.click(user.deblock.switch),
        lambda: user.choose(user.panel.presets, "Use These Settings by Default"),
        lambda: user.click(user.panel.reset),
        lambda: user.press(Key.Key_W, control=True),
        lambda: user.choose("File", "Close All"),
    ):
        change()
        user.wait()
        assert state() != states[-1]
        states.append(state())
    assert user.window.welcome.isVisible()
    for key, expected in ((Key.Key_Z, states[-2::-1]), (Key.Key_Y, states[1:])):
        for each in expected:
            user.press(key, control=True)
            assert state() == each


def test_the_shortcuts_still_work_once_a_number_has_been_typed(user, folder):
    user.open(folder)
    user.type(number := user.denoise.offset.number, 4)
    user.press(Key.Key_Z, number, control=True)
    user.press(Key.Key_Right, number, control=True)
    assert offsets(user) == [0] * 5 and user.shoot.current.name == "b.png"


def test_undoing_a_change_shows_the_photo_that_it_was_made_to(user, folder):
    user.open(folder)
    user.click(user.upscale.switch)
    user.pick(3)
    user.press(Key.Key_Z, control=True)
    assert user.shoot.current.name == "a.png" and user.window.filmstrip.currentIndex().row() == 0


def test_a_preset_serves_other_photos_and_the_command(user, folder, tmp_path, monkeypatch, command):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("Gigs & bars", True))
    user.open(folder)
    user.type(user.denoise.offset.number, 5)
    user.choose(user.panel.presets, "Save These Settings…")
    user.pick(1)
    user.choose(user.panel.presets, "Gigs & bars")
    assert offsets(user) == [5, 5, 0, 0, 0]
    assert command("restore", folder / "b.png", "-o", tmp_path / "b.png", "--preset", "Gigs & bars")[0] == 0
    assert (read(tmp_path / "b.png") == read(user.save(tmp_path / "seen.png"))).all()
    user.answer(yes=True)
    user.choose(user.panel.presets, "Delete", "Gigs & bars")
    with pytest.raises(ValueError, match="not enough values"):
        user.choose(user.panel.presets, "Gigs & bars")


def test_the_default_serves_photos_with_no_settings_of_their_own_but_carries_no_manual_level(user, folder):
    user.open(folder)
    user.click(user.denoise.mode, "Manual")
    user.type(user.denoise.grain.number, 30)
    user.choose(user.panel.presets, "Use These Settings by Default")
    user.restart()
    user.pick(1)
    assert user.shoot.settings == Settings(grain=0.3)


def test_the_next_photo_is_restored_ahead(user, folder):
    user.open(folder)
    for name in ("b.png", "c.png"):
        user.press(Key.Key_Right)
        assert user.shoot.current.name == name and user.restoration.is_complete
        user.wait()
    user.press(Key.Key_Left)
    assert user.restoration.is_complete
    assert (read(user.save(folder / "out.png")) == grainless.restore(read(folder / "b.png"))).all()


def test_of_two_thousand_photos_only_those_in_view_are_read(user, folder):
    photo = user.open(folder / "a.png") or user.previewer.current.photo
    user.session.add([Document(f"{index}.png", photo=photo) for index in range(2000)])
    strip = user.window.filmstrip
    user.press(Key.Key_End, strip)
    user.wait()
    user.press(Key.Key_A, control=True)
    assert user.shoot.current.name == "1999.png" and len(user.shoot.selection) == 2001
    assert user.shoot.current in strip.thumbnails and len(strip.thumbnails) < 40


def test_a_slow_model_says_how_long_it_will_take_and_is_not_run_ahead(user, folder, monkeypatch):
    monkeypatch.setattr("grainless.pipeline.restoration.Restoration.seconds", lambda _: 180)
    user.open(folder)
    assert not user.viewer.banner.isVisible()
    user.session.set_defaults(Settings().with_step(Step.DENOISE, model="cdncnn-b"))
    user.wait()
    assert "about 3 minutes" in user.viewer.banner.text.text()
    user.press(Key.Key_E, control=True)
    assert user.window.dialogs.export.status.text() == "This will take about 12 minutes."
    user.session.step(1)
    assert user.restoration is None
