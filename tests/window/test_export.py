import threading

import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QGuiApplication, QImage

import grainless
from scenes import read, scene, write

Key = Qt.Key


def ask(user):
    user.press(Key.Key_E, control=True)
    return user.window.dialogs.export.form


def export(user):
    dialog = user.window.dialogs.export
    user.click(dialog.start)
    user.wait()
    return dialog.status.text()


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_all_photos_are_exported_under_their_own_settings_and_failures_are_listed(user, folder, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    (folder / "c.png").write_text("")
    user.open(folder)
    user.click(user.upscale.switch)
    ask(user)
    assert export(user) == "Exported 4 of 5. 1 failed."
    dialog, out = user.window.dialogs.export, folder / "restored"
    assert dialog.problems.count() == 1 and "c.png" in dialog.problems.item(0).text()
    assert (read(out / "a.png") == grainless.restore(read(folder / "a.png"), scale=2)).all()
    assert (read(out / "b.png") == grainless.restore(read(folder / "b.png"))).all()
    marks = [user.shoot.marks_of(document) for document in user.shoot.documents[:3]]
    assert marks == [["adjusted", "exported"], ["exported"], ["failed"]]
    user.click(dialog.reveal)
    assert [url.toLocalFile() for url in opened] == [out.as_posix()]


def test_a_photo_counts_as_exported_until_it_is_changed(user, folder):
    user.open(folder)
    user.click(ask(user).scope, "This photo")
    assert export(user) == "Exported 1 photo." and names_in(folder / "restored") == ["a.png"]
    user.restart()
    assert user.shoot.marks_of(user.shoot.current) == ["exported"]
    user.click(user.deblock.switch)
    assert user.shoot.marks_of(user.shoot.current) == ["adjusted"]
    user.press(Key.Key_Z, control=True)
    assert user.shoot.marks_of(user.shoot.current) == ["exported"]


def test_a_selection_is_exported_as_the_command_would_with_the_same_options(user, folder, tmp_path, command):
    user.open(folder)
    user.pick(1)
    user.pick(3, Qt.KeyboardModifier.ControlModifier)
    form = ask(user)
    user.qtbot.keyClicks(form.format, "JPEG")
    user.click(form.automatic)
    form.quality.setValue(60)
    user.click(form.shrinks)
    form.side.setValue(25)
    user.click(form.place, "Beside each original")
    form.suffix.setText("-web")
    assert export(user) == "Exported 2 photos."
    assert [name for name in names_in(folder) if "web" in name] == ["b-web.jpg", "d-web.jpg"]
    command("restore", folder / "b.png", "-o", tmp_path / "b.jpg", "--quality", 60, "--longest-side", 25)
    assert read(folder / "b-web.jpg").shape == (20, 25, 3)
    assert (read(folder / "b-web.jpg") == read(tmp_path / "b.jpg")).all()
    options = form.options
    user.restart()
    assert ask(user).options == options


def test_a_folder_opened_again_leaves_its_results_out_and_exports_again(user, folder):
    user.open(folder)
    ask(user)
    export(user)
    user.choose("File", "Close All")
    user.open(folder)
    assert len(user.names) == 5
    ask(user)
    assert export(user) == "Exported 5 photos." and len(names_in(folder / "restored")) == 10


@pytest.mark.parametrize(
    ("choice", "widths"),
    [("Keep both", {"a.png": 50, "a-2.png": 100}), ("Replace", {"a.png": 100}), ("Skip", {"a.png": 50})],
)
def test_an_earlier_result_is_kept_replaced_or_skipped(user, folder, choice, widths):
    user.open(folder / "a.png")
    ask(user)
    export(user)
    user.click(user.upscale.switch)
    user.click(ask(user).earlier, choice)
    export(user)
    assert {path.name: read(path).shape[1] for path in (folder / "restored").iterdir()} == widths


def test_replacing_spares_every_file_but_the_photos_own_result(user, folder):
    write(folder / "a.jpg", scene(20, 20))
    files = {path: path.read_bytes() for path in folder.iterdir()}
    user.open(folder / "a.png")
    for format in ("JPEG", "PNG", "JPEG"):
        form = ask(user)
        form.folder.edit.setText(str(folder))
        form.format.setCurrentText(format)
        user.click(form.earlier, "Replace")
        assert export(user) == "Exported 1 photo."
    assert {path: path.read_bytes() for path in files} == files
    assert sorted(path.name for path in set(folder.iterdir()) - set(files)) == ["a-2.jpg", "a-2.png"]


def test_each_shoot_is_offered_its_own_folder(user, folder, photo, tmp_path):
    user.open(folder / "a.png")
    ask(user).folder.edit.setText(str(tmp_path / "for the client"))
    export(user)
    for path, offered in ((photo, tmp_path / "restored"), (folder, tmp_path / "for the client")):
        user.choose("File", "Close All")
        user.open(path)
        assert ask(user).folder.path == offered
        user.click(user.window.dialogs.export, "Cancel")


def test_leaving_out_the_location_is_remembered_for_every_way_of_saving(user, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    user.open(write(tmp_path / "a.jpg", scene(30, 30), exif=exif))
    user.save(tmp_path / "with.jpg")
    user.click(ask(user).no_location)
    user.restart()
    user.save(tmp_path / "without.jpg")
    ask(user)
    export(user)
    for name, has_location in (("with.jpg", True), ("without.jpg", False), ("restored/a.jpg", False)):
        with Image.open(tmp_path / name) as result:
            assert bool(result.getexif().get_ifd(ExifTags.IFD.GPSInfo)) == has_location


def test_pasted_pictures_are_exported_too(user, photo, tmp_path):
    QGuiApplication.clipboard().setImage(QImage(str(photo)))
    for _ in range(2):
        user.press(Key.Key_V, control=True)
        user.wait()
    QGuiApplication.clipboard().clear()
    ask(user).folder.edit.setText(str(tmp_path / "out"))
    assert export(user) == "Exported 2 photos."
    assert [read(path).shape for path in (tmp_path / "out").iterdir()] == [read(photo).shape] * 2


def test_a_bad_answer_is_explained_and_nothing_starts(user, photo):
    user.open(photo)
    form = ask(user)
    form.suffix.setText("../up")
    assert "cannot be part of a name" in export(user)
    form.folder.edit.setText("somewhere")
    assert "whole path" in export(user) and form.isVisible()


def test_an_export_goes_on_behind_the_work_and_ends_with_a_notice(user, folder, gate):
    user.open(folder, wait=False)
    user.until(lambda: user.restoration)
    ask(user)
    dialog = user.window.dialogs.export
    user.click(dialog.start)
    user.click(dialog, "Keep Working")
    assert user.window.status.export.text().startswith("Exporting 1 of 5")
    user.click(user.upscale.switch)
    gate.release(10_000)
    user.wait()
    assert read(folder / "restored/a.png").shape == (40, 50, 3)
    assert user.viewer.banner.text.text() == "Exported 5 photos." and user.viewer.banner.action.isVisible()


def test_quitting_during_an_export_asks_and_cancelling_leaves_no_file(user, photo, tmp_path, gate):
    user.open(photo, wait=False)
    user.until(lambda: user.restoration)
    ask(user).folder.edit.setText(str(tmp_path / "out"))
    dialog = user.window.dialogs.export
    user.click(dialog.start)
    asked = user.answer(yes=False)
    assert not user.window.close() and "still being saved" in asked[0]
    user.click(dialog, "Cancel")
    assert dialog.status.text() == "Cancelled. Exported 0 of 1."
    threading.Timer(0.1, gate.release, [1000]).start()
    user.answer(yes=True)
    assert user.window.close() and not (tmp_path / "out").exists()
