import itertools
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch

from dead_units import revive
from grainless import GrainlessError
from grainless.backends.devices import CPU
from grainless.core.jobs import finish
from grainless.damage.mixes import MIXES, gaussian_mix
from grainless.models.model import Model
from grainless.networks import DnCNN, MultiScale, NoiseEstimator
from grainless.scoring.folders import match_pairs
from grainless.training import folders
from grainless.training.plan import Plan
from grainless.training.samples import Layout, damaging, draw_batch
from grainless.training.step import overshoots, restored
from grainless.training.trainer import Data, Training
from scenes import noisy, scene, small_dncnn, write

PICTURES = [scene(seed=seed) for seed in range(3)]


def training(checkpoint, network=None, fingerprint="", **plan):
    mix = gaussian_mix(25, 25)
    data = Data(damaging(PICTURES[1:], mix), damaging(PICTURES[:1], mix), "scenes", fingerprint, checks=4)
    plan = Plan(**{"steps": 60, "learning_rate": 4e-3, "crops": 1, "batch": 4, "patch": 32, **plan})
    return Training(Model(network or small_dncnn(), ["denoise"]), data, plan, CPU, checkpoint, pytest.fail)


def weights(run):
    return torch.cat([tensor.flatten().float() for tensor in run.best_model().state_dict().values()])


def test_a_halo_overshoots_and_a_soft_edge_does_not():
    def picture(*row):
        return torch.tensor(row, dtype=torch.float32).expand(2, 1, 3, 6, -1)

    edge = picture(2, 2, 2, 2, 8, 8, 8, 8)
    assert not overshoots(picture(2, 2, 3, 4, 6, 7, 8, 8), edge).any()
    assert torch.equal(overshoots(picture(3, 2, 1, 4, 6, 10, 8, 8), edge), picture(1, 0, -1, 0, 0, 2, 0, 0))


@pytest.mark.parametrize("make", [small_dncnn, lambda: MultiScale([16, 16], [1, 1])])
def test_both_networks_learn_to_denoise(tmp_path, make):
    torch.manual_seed(0)
    run = training(tmp_path / "state", make(), steps=100)
    done = [progress.done for progress in run.run()]
    assert done == sorted(done) and done[-1] == 1
    assert run.best_score > run.base_score + 3


def test_a_stopped_run_resumes_as_if_unbroken(tmp_path):
    unbroken = [progress.loss for progress in training(tmp_path / "unbroken").run()]
    with closing(training(tmp_path / "state").run()) as steps:
        assert len(list(itertools.islice(steps, 25))) == 25
    resumed = [progress.loss for progress in training(tmp_path / "state").run()]
    assert resumed == pytest.approx(unbroken[25:], rel=1e-5)


def test_a_checkpoint_of_other_images_or_a_damaged_one_is_refused(tmp_path):
    finish(training(tmp_path / "state", steps=1).run())
    with pytest.raises(GrainlessError, match="other images"):
        training(tmp_path / "state", fingerprint="other")
    (tmp_path / "state").write_bytes((tmp_path / "state").read_bytes()[:500])
    with pytest.raises(GrainlessError, match="damaged"):
        training(tmp_path / "state")


def test_a_diverging_run_says_so_and_keeps_the_best(tmp_path):
    run = training(tmp_path / "state", learning_rate=1e30)
    before = weights(run)
    with pytest.raises(GrainlessError, match="diverged"):
        finish(run.run())
    assert (weights(run) == before).all()


def test_pairs_are_matched_by_name_and_the_odd_ones_named(tmp_path):
    clean, said = PICTURES[0], []
    for name, pixels in {
        "n/a_noisy.png": noisy(clean),
        "c/A_GT.tif": clean,
        "n/moved.png": noisy(np.roll(clean, (1, -2), (0, 1))),
        "c/moved.png": clean,
        "n/cropped.png": clean[:90],
        "c/cropped.png": clean,
        "n/alone.png": clean,
    }.items():
        write(tmp_path / name, pixels)
    ((pair,),) = finish(
        folders.read_items(match_pairs(tmp_path / "n", tmp_path / "c", said.append), said.append)
    )
    assert (pair == np.dstack([noisy(clean), clean])).all()
    alone, cropped, moved = said
    assert "alone.png has no partner" in alone and "differ in size" in cropped
    assert "moved.png is shifted" in moved and "-2 pixels across and 1 down" in moved


def test_many_images_stay_within_the_memory_given(tmp_path):
    items = [(write(tmp_path / f"{n}.png", scene(300, 300, n)),) for n in range(5)]
    groups = finish(folders.read_items(items, print, memory=200_000))
    assert all(groups) and sum(piece.nbytes for group in groups for piece in group) <= 200_000


def test_dead_units_are_revived_without_changing_the_result():
    model = Model(MultiScale([16, 16], [1, 1]), ["denoise"])
    block, levels = model.network.bottom[0], torch.full((2,), 0.1)
    block.first.bias.data[:8] = -1e3
    batch = draw_batch(damaging(PICTURES, MIXES["photo"]), 2, Layout(1, 3, 64), np.random.default_rng(0), CPU)
    before = restored(model, batch, levels)
    revive(model, batch)
    assert block.first.bias.min() > -1 and torch.allclose(restored(model, batch, levels), before, atol=1e-4)


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    """Release 0.1.0 wrote the file, four steps into this run."""
    state = shutil.copy(Path(__file__).with_name("stored") / "checkpoint-1.bin", tmp_path / "state")
    source, model = (
        damaging(PICTURES[:1], gaussian_mix(25, 25)),
        Model(DnCNN(1, 3, 2), ["denoise"], name="tiny"),
    )
    run = Training(
        model,
        Data(source, source, "scenes", "0", checks=4),
        Plan(steps=10, crops=1, patch=32),
        CPU,
        state,
        pytest.fail,
    )
    assert [progress.step for progress in run.run()] == [5, 6, 7, 8, 9, 10]


@pytest.mark.parametrize(
    ("widths", "name"), [([16, 16], "photo"), ([8, 24], "photo"), ([16, 16], "gaussian")]
)
def test_a_checkpoint_of_format_1_resumes_though_its_base_was_trained_again(tmp_path, widths, name):
    source = damaging(PICTURES[:1], gaussian_mix(25, 25))
    data, plan = Data(source, source, "scenes", "0", checks=4), Plan(steps=4, crops=1, patch=64, keeps="last")

    def run_from(widths, **estimator):
        base = Model(MultiScale(widths, [1, 1]), ["denoise"], NoiseEstimator(**estimator), name)
        return Training(base, data, plan, CPU, tmp_path / "state", pytest.fail)

    def one_step(run):
        with closing(run.run()) as steps:
            return next(steps).step

    one_step(first := run_from([16, 16]))
    saved = torch.load(tmp_path / "state")
    state = {key: part for key, part in saved["state"].items() if key not in ("shapes", "first_weights")}
    for part in ("weights", "best_weights"):
        state[part] = {key.replace("noise_estimator.", "meter."): w for key, w in state[part].items()}
    job = "photo {'family': 'multiscale', 'widths': [16, 16], 'blocks': [1, 1]} scenes 0"
    torch.save({"format": 1, "job": job, "state": state}, tmp_path / "state")

    resumed = run_from(widths, width=32)
    before, after = (run.best_model().state_dict() for run in (first, resumed))
    assert before.keys() == after.keys() and all(torch.equal(before[key], after[key]) for key in before)
    assert one_step(resumed) == 2 and one_step(run_from(widths, width=32)) == 3


@pytest.mark.parametrize("live_norm", [0, 1])
def test_batch_norms_keep_their_statistics_unless_the_plan_says(tmp_path, live_norm):
    run = training(tmp_path / "state", network := small_dncnn(), steps=20, live_norm=live_norm)
    finish(run.run())
    before, after = network.layers[2], run.best_model().network.layers[2]
    assert not torch.equal(before.weight, after.weight)
    assert torch.equal(before.running_var, after.running_var) != live_norm
