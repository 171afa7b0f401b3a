import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

import grainless
from grainless.models.loading import import_model
from grainless.networks import MultiScale
from grainless.pipeline.restoration import Restoration
from scenes import noisy, psnr, read, saved, scene, small_dncnn, write

Key = Qt.Key


def test_a_noisy_photo_is_opened_restored_and_saved(user, photo, clean):
    user.open(photo)
    assert "photo.png" in user.window.windowTitle() and "Grainless" in user.window.windowTitle()
    assert "Restored on the" in user.window.status.message.text()
    assert user.controls.level.value() == pytest.approx(20, abs=3)
    result = read(user.save(photo.with_name("result.png")))
    assert psnr(result, clean) > psnr(read(photo), clean) + 10
    assert (result == grainless.restore(read(photo))).all()


def test_the_sample_is_one_click_away(user):
    user.click(user.window.welcome.sample)
    user.wait()
    assert "simulated" in user.window.windowTitle() and user.session.result.is_complete


def test_cancelling_stops_a_job_and_saving_still_gives_the_whole_result(user, photo, gate):
    gate.release(1000)
    with ThreadPoolExecutor(1) as pool:
        expected = pool.submit(grainless.restore, read(photo)).result()
    while gate.acquire(blocking=False):
        pass
    user.open(photo, wait=False)
    gate.release(2)
    user.until(lambda: user.session.result and user.window.status.progress.value() > 0)
    user.click(user.window.status.cancel)
    gate.release(1000)
    user.qtbot.wait(300)
    assert not user.session.result.is_complete and user.window.status.message.text() == "Cancelled"
    assert (read(user.save(photo.with_name("result.png"))) == expected).all()


def test_closing_the_window_during_a_job_ends_it(user, photo, gate):
    user.open(photo, wait=False)
    user.until(lambda: user.session.result)
    result = user.session.result
    threading.Timer(0.2, gate.release, [1000]).start()
    assert user.window.close()
    assert not result.is_complete


def test_what_is_on_screen_is_restored_first(user, photo, gate):
    user.open(photo, wait=False)
    user.until(lambda: user.session.result)
    user.canvas.zoom_to(64)
    user.drag(QPoint(50, 50), QPoint(-20_000, -20_000))
    started = user.session.result.restoration._threads
    gate.release(2 * started + 1)
    user.until(lambda: len(user.session.result.done) == 2 * started + 1)
    assert any((tile & user.session.in_view).area for tile in user.session.result.done)
    gate.release(1000)


def test_strengths_act_without_running_the_network(user, photo, monkeypatch):
    expected = grainless.restore(read(photo), strength=0, colour_strength=1.05)
    user.open(photo)
    monkeypatch.delattr(Restoration, "removed")
    user.press(Key.Key_Home, user.controls.brightness.slider)
    user.press(Key.Key_Right, user.controls.colour.slider)
    user.click(user.window.stage.views, "Single")
    user.click(user.window.stage.actual)
    assert (user.seen() == expected).all() and (
        read(user.save(photo.with_name("result.png"))) == expected
    ).all()


def test_each_control_gives_what_the_library_gives_and_hides_when_it_does_not_apply(user, photo):
    def shows(**settings):
        return (read(user.save(photo.with_name("r.png"))) == grainless.restore(read(photo), **settings)).all()

    controls = user.controls
    user.open(photo)
    user.type(controls.level, 8)
    assert not controls.auto.isChecked() and not controls.scale.isVisible() and shows(noise=8)
    user.press(Key.Key_End, controls.noise)
    assert shows(noise=100)
    user.click(controls.auto)
    assert shows()
    user.click(controls.task, "JPEG damage")
    assert not controls.noise.isVisible() and shows(task="deblock")
    user.click(controls.task, "Upscale")
    user.click(controls.scale, "3×")
    assert shows(task="upscale", scale=3)


def test_another_model_can_be_chosen_or_compared_with(user, photo, tmp_path):
    import_model(saved(tmp_path / "other.safetensors", small_dncnn(3)))
    user.controls.reload_models()
    user.open(photo)
    user.click(user.window.stage.views, "Side by side")
    user.click(user.window.stage.actual)
    user.press(Key.Key_End, user.controls.rival)
    other = grainless.restore(read(photo), model="other")
    assert (user.seen(0) == other).all() and (user.seen(1) == grainless.restore(read(photo))).all()
    user.press(Key.Key_End, user.controls.model)
    assert (user.seen(1) == other).all() and not user.controls.noise.isVisible()


def test_hundreds_of_random_actions_end_with_the_right_picture(user, photo, tmp_path, monkeypatch):
    monkeypatch.setattr(MultiScale, "tile", 160)
    other = write(tmp_path / "other.png", noisy(scene(50, 70, 1))[..., 0])
    user.open(photo, other)
    rng, window, controls = random.Random(1), user.window, user.controls

    def point():
        return QPoint(rng.randrange(user.canvas.width()), rng.randrange(user.canvas.height()))

    def click_any(choice):
        return lambda: choice.isVisible() and user.click(rng.choice(list(choice.buttons.values())))

    sliders = [controls.noise, controls.brightness.slider, controls.colour.slider]
    shortcuts = [Key.Key_Right, Key.Key_Plus, Key.Key_Minus, Key.Key_0, Key.Key_1, Key.Key_I, Key.Key_R]
    actions = [
        *map(click_any, (controls.task, controls.scale, window.stage.views)),
        lambda: user.press(rng.choice([Key.Key_PageUp, Key.Key_PageDown]), rng.choice(sliders)),
        lambda: user.press(rng.choice(shortcuts), control=True),
        lambda: user.press(rng.choice([Key.Key_Escape, Key.Key_Space, Key.Key_Left])),
        lambda: user.drag(point(), point()),
        lambda: window.resize(rng.randint(900, 1300), rng.randint(500, 760)),
        lambda: (
            user.press(Key.Key_W, control=True),
            user.open(photo, other, wait=False),
            user.until(lambda: len(user.session.documents) == 2),
        ),
    ]
    for _ in range(400):
        rng.choice(actions)()
        user.qtbot.wait(rng.choice([0, 1, 1, 15]))

    user.click(controls.task, "Upscale")
    user.click(controls.task, "Denoise")
    user.click(window.stage.views, "Single")
    user.wait()
    user.click(window.stage.actual)
    settings = user.session.settings
    options = {
        "noise": settings.noise,
        "strength": settings.strength,
        "colour_strength": settings.colour_strength,
    }
    assert (user.seen() == np.atleast_3d(grainless.restore(read(user.session.current.path), **options))).all()
    assert user.told() == ""
