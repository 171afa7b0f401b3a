from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

from scenes import saved, small_dncnn

Key = Qt.Key


def listed(box):
    return [box.itemText(index) for index in range(box.count())]


def test_a_model_is_imported_renamed_exported_and_removed(user, photo, tmp_path, monkeypatch):
    user.open(photo)
    user.window.dialogs.show_models()
    dialog, path = user.window.dialogs.models, saved(tmp_path / "theirs.safetensors", small_dncnn())
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(path), ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "gift"), ""))
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("mine", True))
    user.answer(yes=True)

    def act(button):
        last = dialog.list.visualItemRect(dialog.list.topLevelItem(dialog.list.topLevelItemCount() - 1))
        user.qtbot.mouseClick(dialog.list.viewport(), Qt.MouseButton.LeftButton, pos=last.center())
        user.click(button)
        user.wait()

    act(dialog.add)
    act(dialog.rename)
    user.press(Key.Key_End, user.denoise.model)
    assert user.shoot.settings[user.denoise.step].model == "mine"
    act(dialog.export)
    act(dialog.remove)
    assert "mine" not in listed(user.denoise.model) and "model photo" in user.restoration.description
    assert (tmp_path / "gift").read_bytes()[-999:] == path.read_bytes()[-999:]
