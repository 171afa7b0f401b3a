import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from grainless.core.picture import Picture
from grainless.files import opening
from grainless.files.opening import open_photo
from grainless.files.photo import Page
from negatives import filtered, light, shot, write_dng
from scenes import psnr, read, scene

Key = Qt.Key
DEFAULT_CROP = {50719: ("H", (8, 4)), 50720: ("H", (112, 80))}


@pytest.fixture
def raw(tmp_path):
    return write_dng(tmp_path / "a.dng", shot(filtered(light())), tags=DEFAULT_CROP)


def test_the_cameras_preview_is_shown_while_the_file_is_read(user, raw, monkeypatch):
    may_read, embedded = threading.Event(), scene(40, 56)
    monkeypatch.setattr(
        "grainless.files.raw.preview.embedded_preview", lambda *_: Page(Picture.from_array(embedded), 8)
    )
    monkeypatch.setattr(opening, "open_photo", lambda path: may_read.wait(60) and open_photo(path))
    user.open(raw, wait=False)
    user.until(lambda: user.canvas.layers)
    assert user.canvas.layers["original"].label == "The camera's preview"
    assert user.canvas.viewport.photo == (56, 40)
    may_read.set()
    user.wait()
    assert user.window.status.facts.text() == "112 × 80, RAW" and user.denoise.model.currentData() == "raw"


def test_before_and_after_are_developed_alike_at_any_exposure(user, raw):
    user.open(raw)
    user.click(user.viewer.views, "Side by side")
    user.click(user.viewer.actual)
    means = []
    for stops in (0, 1):
        user.type(user.viewer.exposure.number, stops)
        before, after = (user.seen(pane).astype(float) for pane in (0, 1))
        assert before.mean((0, 1)) == pytest.approx(after.mean((0, 1)), abs=4)
        assert np.abs(np.diff(after, axis=0)).mean() < np.abs(np.diff(before, axis=0)).mean()
        means.append(after.mean())
    assert means[1] > means[0] + 20


def test_a_developed_export_matches_the_view_with_its_crop_and_mask(user, raw, tmp_path):
    user.open(raw)
    user.click(user.viewer.actual)
    user.press(Key.Key_B)
    user.viewer.brush.tinted.setChecked(False)
    user.drag(user.canvas.rect().center(), user.canvas.rect().center() + QPoint(40, 0))
    user.canvas.brush_outline = None
    user.press(Key.Key_E, control=True)
    dialog = user.window.dialogs.export
    dialog.form.format.setCurrentText("PNG")
    dialog.form.bits.setCurrentText("8 bits")
    user.click(dialog.start)
    assert psnr(user.seen(), read(tmp_path / "restored/a.png")) > 45


def test_a_raw_file_is_exported_as_dng_until_a_step_needs_it_developed(user, raw, tmp_path):
    user.open(raw)
    for _ in range(2):
        user.press(Key.Key_E, control=True)
        user.click(user.window.dialogs.export.start)
        user.wait()
        user.click(user.upscale.switch)
    assert sorted(path.name for path in (tmp_path / "restored").iterdir()) == ["a.dng", "a.tif"]
