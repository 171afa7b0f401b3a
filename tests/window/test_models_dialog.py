from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

from grainless.models.loading import describe_model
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
    monkeypatch.setattr(QInputDialog, "getItem", lambda *given: (given[3][0], True))
    user.answer(yes=True)

    def act(button):
        user.click(button)
        user.wait()

    act(dialog.add)
    act(dialog.rename)
    assert describe_model("mine").tasks == ("denoise",)
    user.press(Key.Key_End, user.denoise.model)
    assert user.shoot.settings[user.denoise.step].model == "mine"
    act(dialog.export)
    act(dialog.remove)
    assert "mine" not in listed(user.denoise.model) and "model photo" in user.restoration.description
    assert (tmp_path / "gift").read_bytes()[-999:] == path.read_bytes()[-999:]


def test_a_download_shows_its_terms_and_joins_the_list(user, tmp_path, offer):
    offer("theirs", saved(tmp_path / "theirs.safetensors", small_dncnn()))
    user.window.dialogs.show_models()
    dialog = user.window.dialogs.models
    assert not dialog.download.isEnabled()
    dialog.choose("theirs")
    assert "1 MB, MIT" in dialog.list.currentItem().text(2) and not dialog.remove.isEnabled()
    user.click(dialog.download)
    user.wait()
    assert dialog.list.currentItem().text(0) == "theirs" and dialog.status.text() == "Downloaded theirs."
    assert dialog.remove.isEnabled() and not dialog.download.isEnabled()
