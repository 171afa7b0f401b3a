import shlex
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

import grainless
from grainless.models.loading import import_model
from grainless.training.plan import Plan
from grainless_app.cli import build_parser
from grainless_app.window.dialogs.copy_command import CopyCommand
from scenes import noisy, psnr, saved, scene, small_dncnn, write

Key = Qt.Key


def listed(box):
    return [box.itemText(index) for index in range(box.count())]


@pytest.fixture
def dialog(user, photo, tmp_path):
    """The training dialog, filled in for pairs and a small base."""
    import_model(saved(tmp_path / "small.safetensors", small_dncnn(3, batch_norm=False)))
    write(tmp_path / "clean/a.png", scene(200, 160, 3))
    write(tmp_path / "noisy/a.png", noisy(scene(200, 160, 3)))
    user.open(photo)
    user.press(Key.Key_T, control=True)
    dialog = user.window.dialogs.training
    form = dialog.form
    user.click(form.case, "Noisy and clean pairs")
    user.click(form.advanced)
    user.qtbot.keyClicks(form.base, "small")
    for field, text in (
        (form.noisy.edit, tmp_path / "noisy"),
        (form.clean.edit, tmp_path / "clean"),
        (form.name, "mine"),
    ):
        user.type(field, text)
    for field, text in ((form.patch, 32), (form.batch, 4), (form.rate, 0.004)):
        user.type(field, text)
    return dialog


def test_fine_tuning_gives_a_better_model_that_one_click_uses(user, dialog, clean, monkeypatch):
    monkeypatch.setattr(Plan, "fraction_done", lambda _, step, seconds: min(1, step / 120))
    if sys.platform == "win32":
        user.choose(dialog.findChild(CopyCommand), "For PowerShell")
        words = [word.strip("'") for word in shlex.split(QGuiApplication.clipboard().text(), posix=False)]
    else:
        user.click(dialog, "Copy Command")
        words = shlex.split(QGuiApplication.clipboard().text())
    given = build_parser().parse_args(words[1:])
    assert (given.base, given.patch, given.noisy.name, given.output.name) == (
        "small",
        32,
        "noisy",
        "mine.safetensors",
    )
    user.click(dialog, "Start")
    user.until(lambda: dialog.state == "ended")
    assert "PSNR rose" in dialog.status.text() and "mine" in listed(user.denoise.model)
    assert dialog.charts.held_back.viewRange()[0] == pytest.approx(dialog.charts.loss.viewRange()[0], abs=0.1)
    assert dialog.charts.held_back.listDataItems() and not dialog.charts.crops[2].pixmap().isNull()
    tuned, base = (psnr(grainless.restore(noisy(clean), model=name), clean) for name in ("mine", "small"))
    assert tuned > base + 2
    user.click(dialog, "Use This Model")
    user.wait()
    assert "model mine" in user.restoration.description


def test_a_run_pauses_outlives_the_window_and_is_resumed(user, dialog):
    user.click(dialog, "Start")
    user.until(lambda: dialog.state == "training" and dialog._tuning.training.step > 60)
    user.click(dialog, "Pause")
    user.click(dialog, "Resume")
    asked = user.answer(yes=True)
    assert user.window.close() and "still training" in asked[0]
    reached = dialog._tuning.training.step

    user.start()
    user.window.dialogs.show_training()
    dialog = user.window.dialogs.training
    user.click(dialog, "Resume")
    user.until(lambda: dialog.state == "training")
    assert dialog._tuning.training.step >= reached
    user.click(dialog, "Stop and Keep the Best")
    user.until(lambda: dialog.state == "ended")
    assert "PSNR rose" in dialog.status.text() and "mine" in listed(user.denoise.model)


def test_the_dialog_offers_a_free_name_and_asks_for_the_missing_folder(user, tmp_path):
    import_model(saved(tmp_path / "my-model.safetensors", small_dncnn()))
    user.window.dialogs.show_training()
    dialog = user.window.dialogs.training
    assert dialog.form.name.text() == "my-model-2"
    user.click(dialog, "Start")
    assert dialog.status.text() == "Choose the folder of clean images."


def test_a_bad_folder_is_explained_in_the_dialog(user, dialog, tmp_path):
    (tmp_path / "noisy/a.png").unlink()
    user.click(dialog, "Start")
    user.until(lambda: dialog.state == "asking")
    assert "no images" in dialog.status.text()
