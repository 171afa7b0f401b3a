import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import grainless
from grainless.damage.random_fields import blurred
from grainless.models.loading import load_model
from grainless.networks.raw import RawNetwork
from grainless.training.plan import Plan
from scenes import noisy, psnr, saved, scene, small_dncnn, write

CLEAN = scene(160, 160)


@pytest.fixture
def steps(monkeypatch):
    """Ends runs by a count of steps, so that a slow machine learns as much as a quick one."""
    return lambda count: monkeypatch.setattr(
        Plan, "fraction_done", lambda _, step, seconds: min(1, step / count)
    )


def same_weights(first, second):
    pairs = zip(
        load_model(first).state_dict().values(), load_model(second).state_dict().values(), strict=True
    )
    return all(torch.equal(a, b) for a, b in pairs)


def test_pairs_teach_a_damage_that_the_base_does_not_know(tmp_path, command, steps):
    def tinted(pixels):
        return (noisy(pixels, 4) * [1, 0.9, 0.8]).astype(np.uint8)

    write(tmp_path / "secret/clean/a.png", CLEAN)
    write(tmp_path / "secret/noisy/a.png", tinted(CLEAN))
    steps(40)
    model = tmp_path / "mine.safetensors"
    folders = ("--clean", tmp_path / "secret/clean", "--noisy", tmp_path / "secret/noisy")
    status, out, _ = command("train", *folders, "-o", model, "--patch", 32, "--batch", 8)
    assert status == 0 and out.startswith("The new model is much better than photo") and "PSNR rose" in out
    unseen = scene(seed=5)
    assert (
        psnr(grainless.restore(tinted(unseen), model=model), unseen)
        > psnr(grainless.restore(tinted(unseen)), unseen) + 2
    )
    assert b"secret" not in model.read_bytes() and not list(tmp_path.glob("*.checkpoint"))


@pytest.mark.parametrize(
    ("options", "task"),
    [
        ((), "denoise"),
        (("--sigma", "10-20"), "denoise"),
        (("--damage", "jpeg"), "deblock"),
        (("--damage", "blur"), "sharpen"),
        (("--damage", "shrink"), "upscale"),
        (("--from", "new-dncnn"), "denoise"),
    ],
)
def test_clean_images_alone_give_a_model_for_the_damage_chosen(tmp_path, command, steps, options, task):
    write(tmp_path / "clean/a.png", CLEAN)
    steps(2)
    assert (
        command(
            "train",
            "--clean",
            tmp_path / "clean",
            "-o",
            tmp_path / "m",
            "--patch",
            32,
            "--batch",
            2,
            *options,
        )[0]
        == 0
    )
    assert load_model(tmp_path / "m").tasks == (task,)


@pytest.mark.parametrize(("options", "name"), [((), "photo"), (("--sigma", "20"), "gaussian")])
def test_tuning_starts_from_the_model_for_the_damage(tmp_path, command, steps, monkeypatch, options, name):
    write(tmp_path / "clean/a.png", CLEAN)
    steps(2)
    monkeypatch.setattr(Plan, "keeps", property(lambda _: "last", lambda *_: None))
    command("train", "--clean", tmp_path / "clean", "-o", tmp_path / "m", "--batch", 2, *options)
    tuned, start = load_model(tmp_path / "m"), load_model(name).network
    assert tuned.noise_estimator is not None
    assert torch.allclose(tuned.network.tail.weight, start.tail.weight, atol=1e-3)


def test_a_model_that_cannot_be_tuned_is_refused(tmp_path, command):
    write(tmp_path / "clean/a.png", CLEAN)
    base = saved(tmp_path / "base", RawNetwork(widths=[8, 8], blocks=[1, 1]))
    status, _, said = command("train", "--clean", tmp_path / "clean", "-o", tmp_path / "m", "--from", base)
    assert status == 1 and "cannot be fine-tuned" in said


def test_noisy_images_alone_teach_and_are_never_scored_as_psnr(tmp_path, command, steps):
    write(tmp_path / "noisy/a.png", noisy(scene(240, 160))[..., 0])
    base = saved(tmp_path / "base", small_dncnn(batch_norm=False))
    steps(150)
    options = ("--from", base, "--learning-rate", 4e-3, "--patch", 32, "--batch", 4)
    _, out, said = command("train", "--noisy", tmp_path / "noisy", "-o", tmp_path / "m", *options)
    assert "self-supervised loss is" in out and "PSNR" not in out + said
    assert psnr(grainless.restore(noisy(CLEAN)[..., 0], model=tmp_path / "m"), CLEAN[..., 0]) > 26


def test_spread_noise_alone_leaves_the_base_unchanged(tmp_path, command):
    noise = blurred(np.random.default_rng(0).normal(0, 30, (3, 160, 160)).astype(np.float32), 0.9)
    write(tmp_path / "noisy/a.png", (CLEAN + noise.transpose(1, 2, 0)).clip(0, 255).astype(np.uint8))
    status, out, _ = command("train", "--noisy", tmp_path / "noisy", "-o", tmp_path / "m")
    assert status == 0 and "spread over neighbouring pixels" in out and same_weights(tmp_path / "m", "photo")


def test_a_killed_run_resumes(tmp_path, command, steps):
    write(tmp_path / "clean/a.png", CLEAN)
    words = ["train", "--clean", tmp_path / "clean", "-o", tmp_path / "m", "--sigma", "25", "--patch", "32"]
    words += ["--from", saved(tmp_path / "base", small_dncnn())]
    code = "from grainless.training import trainer; trainer._CHECKPOINT_SECONDS = 0\n"
    code += "import grainless_app.__main__"
    checkpoint, step, deadline = tmp_path / "m.checkpoint", 0, time.monotonic() + 120
    with subprocess.Popen([sys.executable, "-c", code, *words]) as process:
        while step < 5 and time.monotonic() < deadline and process.poll() is None:
            time.sleep(0.1)
            step = torch.load(checkpoint)["state"]["step"] if checkpoint.exists() else 0
        process.kill()
    step = torch.load(checkpoint)["state"]["step"]
    steps(step + 30)
    status, out, said = command(*words)
    assert status == 0 and step >= 5 and f"Resuming at step {step}" in said and "PSNR rose" in out


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no images"),
        ({"a.png": CLEAN[:8, :8]}, "under 32 pixels"),
        ({"a.png": CLEAN[:40, :40]}, "too small"),
    ],
)
def test_unusable_images_are_explained_and_harm_no_model(tmp_path, command, files, cause):
    (tmp_path / "clean").mkdir()
    for name, pixels in files.items():
        write(tmp_path / "clean" / name, pixels)
    (tmp_path / "m").write_text("an earlier model")
    assert "already exists" in command("train", "--clean", tmp_path / "clean", "-o", tmp_path / "m")[2]
    status, _, said = command("train", "--clean", tmp_path / "clean", "-o", tmp_path / "m", "--overwrite")
    assert status == 1 and cause in said and (tmp_path / "m").read_text() == "an earlier model"
