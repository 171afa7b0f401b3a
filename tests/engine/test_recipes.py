import subprocess
import sys
from pathlib import Path

import pytest
import torch

import recipes
from grainless.backends.devices import CPU
from grainless.damage.mixes import MIXES
from grainless.models.file import read_model
from grainless.models.loading import load_model
from grainless.networks import MultiScale
from grainless.training.plan import Plan
from grainless_resources import MODELS
from recipes import RECIPES, Recipe
from scenes import scene, small_dncnn, write
from train_recipe import train_recipe
from widening import coloured


def test_every_bundled_model_has_a_recipe_for_its_tasks():
    bundled = {path.stem: load_model(path).tasks for path in MODELS.glob("*.safetensors")}
    assert bundled == {name: recipe.tasks for name, recipe in RECIPES.items() if recipe.bundled}


def test_recipes_name_only_mixes_and_recipes_that_exist():
    for recipe in RECIPES.values():
        assert {mix for mix, _ in recipe.stages} <= MIXES.keys()
        assert {
            name for name in (recipe.start, recipe.noise_estimator) if isinstance(name, str)
        } <= RECIPES.keys()


def test_a_recipe_runs_from_images_to_a_model_and_only_once(tmp_path, monkeypatch):
    write(tmp_path / "images" / "one.png", scene(200, 100))
    brief = {"steps": 3, "crops": 1, "patch": 32}
    first = Recipe(("denoise",), lambda: MultiScale([16, 16], [1, 1]), [("white", Plan(**brief))])
    monkeypatch.setitem(RECIPES, "first", first)
    stage = ("noise estimator", Plan(**brief, learns="noise_estimator"))
    monkeypatch.setitem(RECIPES, "estimator", Recipe(("denoise",), "first", [stage]))
    stages = [("photo", Plan(**brief)), ("camera", Plan(**brief))]
    recipe, said = Recipe(("denoise",), "first", stages, noise_estimator="estimator"), []
    model = read_model(train_recipe("tiny", recipe, tmp_path / "images", tmp_path, CPU, said.append))
    assert model.noise_estimator is not None and model.tasks == ("denoise",)
    stages_run = list(dict.fromkeys(line.split(":")[0] for line in said))
    assert stages_run == ["first stage 1", "tiny stage 1", "tiny stage 2", "estimator stage 1"]
    train_recipe("tiny", recipe, tmp_path / "images", tmp_path, CPU, pytest.fail)


def test_a_grown_dncnn_starts_as_the_same_function():
    network, grey = small_dncnn(), torch.rand(2, 1, 24, 24)
    expected = network(grey, None)
    assert torch.allclose(coloured(network)(grey.expand(2, 3, 24, 24), None), expected, atol=1e-6)


def test_training_needs_neither_qt_nor_libvips():
    code = "import sys; sys.modules.update(pyvips=None, PySide6=None, rawpy=None, llvmlite=None)\n"
    code += "import train_recipe"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(recipes.__file__).parent).returncode == 0
