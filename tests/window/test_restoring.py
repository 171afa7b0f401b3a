import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PySide6.QtCore import QPoint, Qt

import grainless
from grainless.backends.threads import core_count
from grainless.core.jobs import finish
from grainless.core.picture import Picture
from grainless.core.steps import Step
from grainless.models.loading import import_model
from grainless.networks import MultiScale
from grainless.pipeline.restoration import Restoration
from grainless.pipeline.stages import NetworkStage
from scenes import noisy, psnr, read, saved, scene, small_dncnn, write

Key = Qt.Key


def test_a_noisy_photo_is_opened_restored_and_saved(user, photo, clean):
    user.open(photo)
    assert "photo.png" in user.window.windowTitle() and "Grainless" in user.window.windowTitle()
    assert "Restored on the" in user.window.status.message.text()
    assert user.restoration.noise == pytest.approx(20, abs=3)
    assert user.panel.summary.text() == "Found heavy noise" and user.denoise.switch.isChecked()
    result = read(user.save(photo.with_name("result.png")))
    assert psnr(result, clean) > psnr(read(photo), clean) + 10
    assert (result == grainless.restore(read(photo))).all()


def test_the_sample_is_one_click_away(user):
    user.click(user.window.welcome.sample)
    user.wait()
    assert "simulated" in user.window.windowTitle() and user.restoration.is_complete


def test_cancelling_stops_a_job_and_saving_still_gives_the_whole_result(user, photo, gate):
    gate.release(1000)
    with ThreadPoolExecutor(1) as pool:
        expected = pool.submit(grainless.restore, read(photo)).result()
    while gate.acquire(blocking=False):
        pass
    user.open(photo, wait=False)
    gate.release(2)
    user.until(lambda: user.restoration and user.window.status.progress.value() > 0)
    user.click(user.window.status.cancel)
    gate.release(1000)
    user.qtbot.wait(300)
    assert not user.restoration.is_complete and user.window.status.message.text() == "Cancelled"
    assert (read(user.save(photo.with_name("result.png"))) == expected).all()


def test_closing_the_window_during_a_job_ends_it(user, photo, gate):
    user.open(photo, wait=False)
    user.until(lambda: user.restoration)
    result = user.restoration
    threading.Timer(0.2, gate.release, [1000]).start()
    assert user.window.close()
    assert not result.is_complete


def test_what_is_on_screen_is_restored_first(user, photo, gate):
    user.open(photo, wait=False)
    user.until(lambda: user.restoration)
    user.canvas.zoom_to(64)
    user.drag(QPoint(50, 50), QPoint(-20_000, -20_000))
    tiles = 2 * core_count() + 1
    gate.release(tiles)
    user.until(lambda: user.restoration.revision(user.restoration.area) == tiles)
    assert user.restoration.revision(user.previewer.in_view) > 0
    gate.release(1000)


def test_strengths_act_without_running_the_network(user, photo, monkeypatch):
    expected = grainless.restore(read(photo), strength=0, colour_strength=1.05)
    user.open(photo)
    monkeypatch.delattr(NetworkStage, "residual")
    user.press(Key.Key_Home, user.denoise.strength.slider)
    user.press(Key.Key_Right, user.denoise.colour.slider)
    user.click(user.viewer.views, "Single")
    user.click(user.viewer.actual)
    assert (user.seen() == expected).all() and (
        read(user.save(photo.with_name("result.png"))) == expected
    ).all()


def test_each_control_gives_what_the_library_gives_and_hides_when_it_does_not_apply(user, photo):
    def shows(**settings):
        return (read(user.save(photo.with_name("r.png"))) == grainless.restore(read(photo), **settings)).all()

    denoise = user.denoise
    user.open(photo)
    user.type(denoise.offset.number, 4)
    assert not denoise.level.isVisible() and not user.upscale.scale.isVisible() and shows(noise="auto+4")
    user.click(denoise.mode, "Manual")
    assert denoise.level.value == pytest.approx(24, abs=3) and not denoise.offset.isVisible()
    user.type(denoise.level.number, 8)
    assert shows(noise=8)
    user.press(Key.Key_End, denoise.level.slider)
    assert shows(noise=100)
    user.click(user.panel.reset)
    user.type(denoise.grain.number, 50)
    assert shows(grain=0.5)
    user.click(user.panel.reset)
    assert shows()
    user.click(user.deblock.switch)
    assert shows(task=["denoise", "deblock"])
    user.click(denoise.switch)
    assert not denoise.mode.isVisible() and shows(task="deblock")
    user.click(user.upscale.switch)
    user.click(user.upscale.scale, "3×")
    assert shows(task=["deblock", "upscale"], scale=3)
    user.click(user.panel.auto)
    assert shows(scale=3)


def test_a_slider_jumps_to_a_click_and_a_double_click_resets_it(user, photo):
    user.open(photo)
    slider = user.denoise.strength.slider
    user.qtbot.mouseClick(slider, Qt.MouseButton.LeftButton, pos=QPoint(1, 9))
    assert user.shoot.settings[Step.DENOISE].strengths == (0, 1)
    user.qtbot.mouseDClick(slider, Qt.MouseButton.LeftButton, pos=QPoint(1, 9))
    assert not user.shoot.current.is_adjusted


def test_auto_sets_the_switches_for_each_photo_and_leaves_them_when_it_is_switched_off(user, photo, clean):
    user.open(photo, write(photo.with_name("rough.jpg"), clean, quality=15))
    assert user.panel.auto.isChecked() and not user.deblock.switch.isChecked()
    user.pick(1)
    assert user.deblock.switch.isChecked() and "JPEG damage" in user.panel.summary.text()
    user.press(Key.Key_F7)
    automatic = user.seen()
    user.click(user.panel.auto)
    assert user.shoot.settings[Step.DEBLOCK].on and not user.shoot.settings.is_automatic
    assert psnr(user.seen(), automatic) > 50


def test_changing_a_step_runs_only_it_and_those_after_it(user, photo, monkeypatch):
    ran, residual = [], NetworkStage.residual
    user.open(photo)
    monkeypatch.setattr(
        NetworkStage, "residual", lambda stage, *given: ran.append(stage.step) or residual(stage, *given)
    )

    def steps_run_by(act, *given):
        ran.clear()
        act(*given)
        user.wait()
        return set(ran)

    assert steps_run_by(user.click, user.deblock.switch) == {Step.DEBLOCK}
    assert steps_run_by(user.click, user.upscale.switch) == {Step.UPSCALE}
    assert steps_run_by(user.type, user.deblock.strength.number, 50) == {Step.UPSCALE}
    assert steps_run_by(user.type, user.denoise.offset.number, 3) == {
        Step.DENOISE,
        Step.DEBLOCK,
        Step.UPSCALE,
    }
    assert steps_run_by(user.save, photo.with_name("result.png")) == set()


def test_another_model_can_be_chosen_or_compared_with(user, photo, tmp_path):
    import_model(saved(tmp_path / "other.safetensors", small_dncnn(3)))
    user.session.reload_models()
    user.open(photo)
    user.click(user.viewer.views, "Side by side")
    user.click(user.viewer.actual)
    user.choose("View", "Compare With", "Denoise: other")
    other = grainless.restore(read(photo), model="other")
    assert (user.seen(0) == other).all() and (user.seen(1) == grainless.restore(read(photo))).all()
    user.press(Key.Key_End, user.denoise.model)
    assert (user.seen(1) == other).all() and not user.denoise.mode.isVisible()


def test_hundreds_of_random_actions_end_with_the_right_picture(user, photo, tmp_path, monkeypatch):
    monkeypatch.setattr(MultiScale, "tile", 160)
    other = write(tmp_path / "other.png", noisy(scene(50, 70, 1))[..., 0])
    user.open(photo, other)
    rng, window, denoise = random.Random(1), user.window, user.denoise

    def point():
        return QPoint(rng.randrange(user.canvas.width()), rng.randrange(user.canvas.height()))

    def click_any(choice):
        return lambda: choice.isVisible() and user.click(rng.choice(list(choice.buttons.values())))

    sliders = [denoise.offset.slider, denoise.strength.slider, denoise.colour.slider]
    shortcuts = [Key.Key_Right, Key.Key_Plus, Key.Key_Minus, Key.Key_0, Key.Key_1, Key.Key_I, Key.Key_R]
    switches = [user.panel.auto, denoise.switch, user.deblock.switch, user.upscale.switch]
    actions = [
        *map(click_any, (denoise.mode, user.upscale.scale, window.viewer.views)),
        lambda: user.shoot.current and user.click(rng.choice(switches)),
        lambda: user.press(rng.choice([Key.Key_Z, Key.Key_Y]), control=True),
        lambda: user.press(rng.choice([Key.Key_PageUp, Key.Key_PageDown]), rng.choice(sliders)),
        lambda: user.press(rng.choice(shortcuts), control=True),
        lambda: user.press(rng.choice([Key.Key_Escape, Key.Key_Space, Key.Key_Left, Key.Key_B])),
        lambda: user.drag(point(), point()),
        lambda: window.resize(rng.randint(900, 1300), rng.randint(500, 760)),
        lambda: (
            user.press(Key.Key_W, control=True),
            user.open(photo, other, wait=False),
            user.until(lambda: len(user.shoot.documents) == 2),
        ),
    ]
    for _ in range(400):
        rng.choice(actions)()
        user.qtbot.wait(rng.choice([0, 1, 1, 15]))

    user.open(photo)
    user.session.change("", user.shoot.settings.only(Step.DENOISE, Step.DEBLOCK))
    user.viewer.painting.setChecked(False)
    user.click(window.viewer.views, "Single")
    user.wait()
    user.click(window.viewer.actual)
    picture, masks = Picture.from_array(read(photo)), user.shoot.current.adjustments.masks
    afresh = finish(Restoration(picture, user.shoot.settings, print, masks).run())
    user.viewer.banner.hide()
    assert (user.seen() == afresh.picture.pixels).all()
    assert user.told() == ""
