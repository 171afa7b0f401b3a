"""The tiles that the window keeps: what is made first, what is made again, and that exports match."""

import threading
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grainless.core.jobs import finish
from grainless.core.masks import GreyMask
from grainless.core.picture import Picture
from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.core.tiles import Rect
from grainless.networks import DnCNN
from grainless.pipeline import tiling
from grainless.pipeline.restoration import Restoration
from grainless.pipeline.schedule import work_through
from grainless.pipeline.stages import NetworkStage
from scenes import noisy, saved, scene, small_dncnn

PICTURE = Picture.from_array(noisy(scene(96, 128)))


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """Denoise, deblock and upscale, on many small tiles."""
    monkeypatch.setattr(DnCNN, "tile", 32)
    settings = Settings()
    for seed, step in enumerate(Step):
        model = saved(tmp_path / f"{step}.safetensors", small_dncnn(3, 3, seed))
        settings = settings.with_step(step, model=model)
    return settings.only(Step.DENOISE, Step.DEBLOCK, Step.UPSCALE)


@pytest.fixture
def runs(monkeypatch):
    """How many tiles each step's network has made."""
    steps, real = [], NetworkStage.residual
    monkeypatch.setattr(NetworkStage, "residual", lambda *a: steps.append(a[0].step) or real(*a))

    def since_last_asked():
        counts = Counter(steps)
        steps.clear()
        return counts

    return since_last_asked


def filled(restoration):
    finish(restoration.fill(lambda: PICTURE.area))
    return restoration


def exported(restoration):
    return finish(restoration.run()).picture.pixels


def test_an_export_is_made_from_the_very_tiles_shown(settings, runs):
    masks = {Step.DENOISE: GreyMask.from_array(scene(96, 128, 1))}
    restoration = filled(Restoration(PICTURE, settings, pytest.fail, masks))
    runs()
    pixels = exported(restoration)
    assert not runs() and restoration.is_complete
    part = Rect(31, 17, 150, 201)
    assert np.abs(restoration.render(part).astype(int) - pixels[part.slices]).max() <= 1
    assert (pixels == exported(Restoration(PICTURE, settings, pytest.fail, masks))).all()


@pytest.mark.parametrize(
    ("step", "change", "rerun"),
    [
        (Step.UPSCALE, {"strength": 0.5}, ""),
        (Step.DEBLOCK, {"strength": 0.5}, "upscale"),
        (Step.DENOISE, {"strength": 0.5}, "deblock upscale"),
        (Step.SHARPEN, {"on": True}, "sharpen upscale"),
        (Step.DEBLOCK, {"on": False}, "upscale"),
    ],
)
def test_a_change_reruns_only_what_follows_it(settings, runs, step, change, rerun):
    earlier = filled(Restoration(PICTURE, settings, pytest.fail))
    changed = settings.with_step(step, **change)
    runs()
    at_once = earlier.adjusted(changed)
    assert (at_once is None) == ("on" in change)
    later = filled(at_once or Restoration(PICTURE, changed, pytest.fail, earlier=earlier))
    assert set(runs()) == set(rerun.split())
    assert (exported(later) == exported(Restoration(PICTURE, changed, pytest.fail))).all()


def test_another_noise_level_or_model_takes_over_no_tiles():
    first = Settings(noise=5).only(Step.DENOISE)
    earlier = filled(Restoration(PICTURE, first, pytest.fail))
    assert Restoration(PICTURE, first, pytest.fail, earlier=earlier).is_complete
    for changed in (replace(first, noise=20), first.with_step(Step.DENOISE, model="gaussian")):
        assert Restoration(PICTURE, changed, pytest.fail, earlier=earlier).nbytes == 0


def test_painting_reruns_only_the_upscaled_tiles_under_the_brush(settings, runs):
    earlier, mask = filled(Restoration(PICTURE, settings, pytest.fail)), np.ones((96, 128), bool)
    mask[2:6, 2:6] = False
    masks = {Step.DENOISE: GreyMask.from_array(mask)}
    runs()
    later = filled(earlier.adjusted(settings, masks))
    assert runs() == {Step.UPSCALE: 1}
    assert (exported(later) == exported(Restoration(PICTURE, settings, pytest.fail, masks))).all()


def test_the_view_is_restored_first(settings):
    restoration, view = Restoration(PICTURE, settings, pytest.fail), Rect(80, 110, 96, 128)
    job = restoration.fill(lambda: view)
    done = next(done for done in job if restoration.is_ready(view.enlarged(2)))
    job.close()
    assert done < 0.4 and not restoration.is_ready(Rect(0, 0, 8, 8))


def test_a_shrunk_view_is_the_result_shrunk(settings):
    def quartered(pixels):
        return pixels.reshape(24, 4, 32, 4, 3).mean((1, 3))

    picture = Picture.from_array(PICTURE.pixels / 255)
    restoration = filled(Restoration(picture, settings.with_step(Step.UPSCALE, on=False), pytest.fail))
    shown = restoration.render(picture.area.shrunk(4), 4, {4: quartered(picture.pixels)})
    assert np.abs(shown - quartered(exported(restoration))).max() < 1e-5


def test_an_export_makes_each_tile_once_and_holds_only_a_band_of_them(settings, runs, monkeypatch):
    held, real = [], tiling._make

    def make(stack, piece):
        real(stack, piece)
        held.append(sum(len(layer.changes.done) for layer in stack.layers))

    monkeypatch.setattr(tiling, "_make", make)
    picture = Picture.from_array(np.zeros((40, 1600, 3), np.uint8))
    restoration = Restoration(picture, settings.only(Step.DENOISE, Step.DEBLOCK), pytest.fail)
    exported(restoration)
    tiles = runs()
    assert max(held) < tiles.total() / 3 and restoration.nbytes == 0
    filled(restoration)
    assert runs() == tiles


@given(st.lists(st.sets(st.integers(0, 11)), min_size=1, max_size=12), st.integers(1, 4), st.randoms())
def test_each_piece_is_done_once_and_after_those_that_it_needs(links, threads, random):
    needs = [[other for other in others if other < piece] for piece, others in enumerate(links)]
    wanted, done = random.sample(range(len(needs)), len(needs)), []

    def work(piece):
        assert set(needs[piece]) <= set(done)
        done.append(piece)

    assert sorted(work_through(wanted, needs.__getitem__, work, threads)) == sorted(done) == sorted(wanted)


def test_a_piece_that_fails_stops_those_that_wait_for_it():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        list(work_through([3], range, lambda piece: 1 / piece, 3))
    assert threading.active_count() == before
