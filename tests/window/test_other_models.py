import pytest

import grainless
from grainless.core.steps import Step
from grainless.models.downloads import CRISP
from scenes import read, saved, scene, small_dncnn, write


@pytest.fixture
def weights(tmp_path, offer):
    """The file behind Crisp, on a local server."""
    path = saved(tmp_path / "crisp.safetensors", small_dncnn(3))
    offer(CRISP, path)
    return path


def test_crisp_asks_before_it_downloads_and_only_once(user, photo, weights):
    card = user.upscale
    user.open(photo)
    user.click(card.switch)
    asked = user.answer(yes=False)
    user.click(card.look, "Crisp")
    assert "invents detail" in asked[0] and CRISP not in user.shoot.models and card.look.value is None
    asked = user.answer(yes=True)
    for look in ("Crisp", "Faithful", "Crisp"):
        user.click(card.look, look)
        user.wait()
    assert len(asked) == 1 and "invents detail" in card.note.text()
    expected = grainless.restore(read(photo), task=["denoise", "upscale"], model={"upscale": CRISP})
    assert (read(user.save(photo.with_name("result.png"))) == expected).all()


def test_a_download_that_fails_is_explained_and_leaves_faithful(user, photo, weights):
    weights.unlink()
    user.open(photo)
    user.click(user.upscale.switch)
    user.answer(yes=True)
    user.click(user.upscale.look, "Crisp")
    user.wait()
    assert "could not be downloaded" in user.told()
    assert user.upscale.look.isEnabled() and user.upscale.look.value is None


def test_a_dropped_model_is_imported_used_and_listed_in_a_group_of_its_own(user, photo, tmp_path):
    user.open(photo)
    user.drop(saved(tmp_path / "theirs.safetensors", small_dncnn(3)))
    assert "model theirs" in user.restoration.description and user.names == ["photo.png"]
    listed = [user.denoise.model.itemText(index) for index in range(user.denoise.model.count())]
    assert (
        listed[0] == "Camera noise" and "The DnCNN paper" in listed and listed[-2:] == ["Imported", "theirs"]
    )
    (tmp_path / "notes.pth").write_text("no model")
    user.drop(tmp_path / "notes.pth")
    assert "notes.pth" in user.told()


def test_a_community_model_gives_what_it_gives_in_the_library(user, data, tmp_path):
    path = data / "community/realesr-general-x4v3.pth"
    user.open(photo := write(tmp_path / "small.png", scene(40, 50)))
    user.click(user.denoise.switch)
    user.drop(path)
    user.click(user.upscale.scale, "4×")
    assert user.shoot.settings[Step.UPSCALE].model == CRISP == user.upscale.look.value
    assert (
        read(user.save(tmp_path / "result.png")) == grainless.restore(read(photo), model=path, scale=4)
    ).all()
