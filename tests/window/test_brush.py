import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, Qt

import grainless
from grainless.core.tiles import Rect, split
from grainless.pipeline.stages import NetworkStage
from grainless_app.state.previews import build_result
from grainless_app.state.strokes import Stroke, StrokeMask
from grainless_app.window import previewer
from scenes import read

Key = Qt.Key
LINE, FAR = np.s_[55:65, 50:100], np.s_[:, 140:]


@pytest.fixture
def painted(user, photo):
    """The photo before and after, once a line has been painted across its left half."""
    user.open(photo)
    user.click(user.viewer.actual)
    user.click(user.viewer.painting)
    user.type(user.viewer.brush.diameter.number, 40)
    paint(user)
    return read(photo), grainless.restore(read(photo))


def paint(user):
    user.drag(*(QPoint(*user.canvas.viewport.to_pane(x, 60)) for x in (50, 100)))
    user.canvas.brush_outline = None


def seen(user):
    """Without the tint."""
    user.viewer.brush.tinted.setChecked(False)
    user.canvas.brush_outline = None
    return user.seen()


def test_painting_holds_denoising_back_at_once_and_the_export_matches_the_view(
    user, painted, tmp_path, monkeypatch
):
    before, after = painted
    monkeypatch.delattr(NetworkStage, "residual")
    user.drag(*(QPoint(*user.canvas.viewport.to_pane(20, y)) for y in (10, 110)))
    tinted = user.seen()[LINE].astype(int)
    assert (tinted - before[LINE])[..., 0].mean() > 20
    view = seen(user)
    assert (view[LINE] == before[LINE]).all() and (view[FAR] == after[FAR]).all()
    edge = np.abs(view[74, 50:100].astype(int) - after[74, 50:100]).mean()
    assert 1 < edge < 0.9 * np.abs(before[74, 50:100].astype(int) - after[74, 50:100]).mean()
    assert (read(user.save(tmp_path / "result.png")) == view).all()


def test_the_mask_is_inverted_erased_and_cleared(user, painted):
    before, after = painted
    brush = user.viewer.brush
    user.click(brush.invert)
    assert (seen(user)[LINE] == after[LINE]).all() and (seen(user)[FAR] == before[FAR]).all()
    paint(user)
    assert (seen(user)[LINE] == before[LINE]).all()
    user.click(brush.tool, "Erase")
    paint(user)
    assert (seen(user)[LINE] == after[LINE]).all()
    user.click(brush.clear)
    assert (seen(user) == after).all() and not user.shoot.current.is_adjusted


def test_one_step_can_be_held_back_alone(user, painted, tmp_path):
    brush = user.viewer.brush
    user.click(brush.clear)
    user.click(user.deblock.switch)
    user.wait()
    user.qtbot.keyClicks(brush.step, "JPEG")
    paint(user)
    assert (seen(user)[LINE] == painted[1][LINE]).all() and (seen(user)[FAR] != painted[1][FAR]).any()
    assert (read(user.save(tmp_path / "result.png")) == seen(user)).all()


def test_the_export_matches_the_view_when_upscaled_too(user, painted, tmp_path):
    user.click(user.upscale.switch)
    user.wait()
    user.drag(*(QPoint(*user.canvas.viewport.to_pane(20, y)) for y in (10, 110)))
    assert (seen(user) == read(user.save(tmp_path / "result.png"))).all()


def test_a_stroke_made_before_the_photo_is_restored_counts(user, photo, monkeypatch):
    may_build = threading.Event()
    monkeypatch.setattr(previewer, "build_result", lambda *given: may_build.wait(60) and build_result(*given))
    user.open(photo, wait=False)
    user.until(lambda: user.previewer.original)
    user.click(user.viewer.actual)
    user.press(Key.Key_B)
    paint(user)
    may_build.set()
    assert (seen(user)[LINE] == read(photo)[LINE]).all() and (seen(user)[FAR] != read(photo)[FAR]).any()


def test_the_brush_works_from_the_keyboard(user, painted):
    user.click(user.viewer.brush.clear)
    user.press(Key.Key_BracketRight)
    user.press(Key.Key_Return)
    assert user.viewer.brush.diameter.value == 50
    assert (seen(user)[55:65, 95:105] == painted[0][55:65, 95:105]).all()


points = st.tuples(st.floats(-20, 110), st.floats(-20, 90))
strokes = st.builds(
    Stroke,
    st.lists(points, min_size=1, max_size=4).map(tuple),
    st.floats(1, 30),
    st.floats(0, 1),
    st.floats(0.1, 1),
    st.booleans(),
)


@given(
    st.builds(StrokeMask, st.lists(strokes, max_size=4).map(tuple), st.booleans()), st.sampled_from([1, 2, 4])
)
def test_a_mask_is_the_same_in_tiles_as_whole_and_after_being_stored(mask, factor):
    def weights(mask, area):
        found = mask.weights(area, factor)
        return np.ones((area.height, area.width)) if found is None else found

    area = Rect(0, 0, 70, 90).shrunk(factor)
    whole = weights(StrokeMask.from_record(mask.as_record()), area)
    assert 0 <= whole.min() <= whole.max() <= 1
    for tile in split(area, 16):
        assert weights(mask, tile) == pytest.approx(whole[tile.slices], abs=1e-5)
