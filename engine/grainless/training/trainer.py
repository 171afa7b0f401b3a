"""The one trainer, behind the bundled models, the `train` command and the dialog."""

import copy
import math
import time
from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from grainless.backends.devices import CPU
from grainless.backends.threads import on_gpu_thread
from grainless.core.errors import GrainlessError, cause_of
from grainless.core.jobs import Notify
from grainless.core.planes import Planes
from grainless.models.model import Model
from grainless.training.checkpoint import read_checkpoint, save_checkpoint
from grainless.training.levels import auto_levels
from grainless.training.plan import Plan
from grainless.training.samples import Layout, Source, draw_batch
from grainless.training.step import Learner, Learns, restored, squared_errors
from grainless.training.weight_averaging import averaged

_CHECKPOINT_SECONDS = 30
_CHECKS = 20  # scorings of the held-back samples in a run, at most
_CHECK_SHARE = 0.08  # and the most of the time that they may take
_DIVERGED_AFTER = 10  # steps in a row with a loss that is not a number

Result = TypeVar("Result")


@dataclass(frozen=True)
class Data:
    training: Source
    held_back: Source
    description: str
    """Goes into the model file, so it names no path."""
    fingerprint: str
    """Differs when the pictures do."""
    self_supervised: bool = False
    """Whether the samples' "clean" side is noisy too."""
    checks: int = 96
    """How many held-back samples are scored."""


@dataclass(frozen=True)
class Progress:
    step: int
    done: float
    """From 0 to 1."""
    seconds: float
    loss: float
    score: float | None
    """-10·log₁₀ of the held-back error, if it was measured after this step. Given clean pictures, PSNR."""


class Training:
    """A run that improves a copy of `base`. It goes on from `checkpoint` if that exists.

    If a GPU fails, the CPU goes on from the last checkpoint, and `notify` is told.
    """

    def __init__(
        self,
        base: Model,
        data: Data,
        plan: Plan,
        device: torch.device,
        checkpoint: Path,
        notify: Notify,
        learner: type[Learns] = Learner,
    ) -> None:
        self._data, self._plan, self._device, self._checkpoint = data, plan, device, checkpoint
        self._given, self._notify, self._new_learner = base, notify, learner
        self._job = f"{base.name} {base.network.shape} {data.description} {data.fingerprint}"
        self.self_supervised = data.self_supervised
        self._on_device(self._set_up)

    def _on_device(self, work: Callable[[], Result]) -> Result:
        """Whatever touches the device goes through this, and not from within other such work."""
        if self._device == CPU:
            return work()
        try:
            return on_gpu_thread(work)
        except GrainlessError:
            raise
        except Exception as error:
            self._notify(f"The GPU failed ({cause_of(error)}), so the CPU has taken over.")
        self._device = CPU
        self._set_up()
        return work()

    def _set_up(self) -> None:
        data, plan, device, checkpoint = self._data, self._plan, self._device, self._checkpoint
        self._base = copy.deepcopy(self._given).to(device)
        layout = Layout(plan.crops, self._base.network.channels, plan.patch)
        self._held_back = [
            draw_batch(data.held_back, 4, layout, np.random.default_rng(index), device)
            for index in range(data.checks // 4)
        ]
        state = read_checkpoint(checkpoint, self._job) if checkpoint.exists() else None
        self._origin = self._base if state is None else self._origin_in(state)
        self._model = self._candidate = copy.deepcopy(self._origin)
        self._best = copy.deepcopy(self._model).cpu()
        self._learner = self._new_learner(self._model, device, plan)
        self.step, self.seconds = 0, 0.0
        self.base_score = self.best_score = -math.inf
        self._best_step = 0
        if state is not None:
            self._resume(state)

    def run(self) -> Generator[Progress, None, None]:
        """Train, yielding after each step. To stop, close the generator: the run can be resumed."""
        torch.set_flush_denormal(True)
        if self.step == 0:
            self._on_device(self._begin)
        done = checked_at = self._plan.fraction_done(self.step, self.seconds)
        saved_at, next_check, failures = self.seconds, 0.0, 0
        try:
            while done < 1:
                started = time.monotonic()
                loss, score = self._on_device(partial(self._learn, done)), None
                failures = 0 if math.isfinite(loss) else failures + 1
                if failures == _DIVERGED_AFTER:
                    if not self._best_step:  # it holds nothing worth resuming
                        self._checkpoint.unlink(missing_ok=True)
                    raise GrainlessError("Training diverged. Try again with a lower learning rate.")
                learned = time.monotonic()
                self.seconds += learned - started
                done = self._plan.fraction_done(self.step, self.seconds)
                if done == 1 or (done >= checked_at + 1 / _CHECKS and self.seconds >= next_check):
                    score, checked_at = self._on_device(self._keep_if_best), done
                    spent = time.monotonic() - learned
                    self.seconds += spent
                    next_check = self.seconds + spent / _CHECK_SHARE
                if done == 1 or self.seconds >= saved_at + _CHECKPOINT_SECONDS:
                    self._on_device(self._save)
                    saved_at = self.seconds
                yield Progress(self.step, done, self.seconds, loss, score)
        except GeneratorExit:
            self._on_device(self._keep_if_best)
            self._on_device(self._save)
            raise
        finally:
            torch.set_flush_denormal(False)

    def figure(self, score: float) -> float:
        """A score as the user is shown it: PSNR, or with no clean pictures the loss itself."""
        return 10 ** (-score / 10) if self.self_supervised else score

    def describe(self, score: float) -> str:
        now, base = self.figure(score), self.figure(self.base_score)
        if self.self_supervised:
            return f"held-back self-supervised loss {now:.4g} (base {base:.4g})"
        return f"held-back PSNR {now:.2f} dB (base {base:.2f})"

    @property
    def is_finished(self) -> bool:
        return self._plan.fraction_done(self.step, self.seconds) == 1

    def preview(self) -> list[Planes]:
        """The most damaged of a few held-back crops: as it is, by the base, and as tuned so far."""
        return self._on_device(self._preview)

    @torch.no_grad()
    def _preview(self) -> list[Planes]:
        batch = self._held_back[0]
        worst = (batch.damaged - batch.clean).square().mean((2, 3, 4)).argmax()
        models = (self._base.eval(), self._candidate.eval())
        versions = [batch.damaged, *(restored(model, batch, auto_levels(model, batch)) for model in models)]
        return [version.flatten(0, 1)[worst].cpu().numpy() for version in versions]

    def best_model(self) -> Model:
        """The weights that scored best so far, which are the base's if nothing beat them."""
        best = copy.deepcopy(self._best if self._best_step else self._given)
        if self._best_step:
            run = {
                **asdict(self._plan),
                "from": best.name,
                "data": self._data.description,
                "steps": self._best_step,
                "minutes": round(self.seconds / 60, 2),
                "held_back_score": round(self.best_score, 3),
            }
            best.training_record = (*best.training_record, run)
        return best

    def _begin(self) -> None:
        self.base_score = self.best_score = self._score(self._base)
        self._save()  # so that an output that cannot be written is known at once

    def _learn(self, done: float) -> float:
        loss = self._learner.learn(self._data.training, self.step, done)
        self.step += 1
        return loss

    @torch.no_grad()
    def _score(self, model: Model) -> float:
        """The mean over the held-back samples, with the level found as it is on Auto."""
        model.eval()
        errors = [squared_errors(model, batch, auto_levels(model, batch)) for batch in self._held_back]
        # Rounding to 8 bits is the floor, or one untouched sample would outweigh all others.
        return float(-10 * torch.log10(torch.cat(errors) + 1 / 12 / 255**2).mean())

    def _keep_if_best(self) -> float:
        if self.self_supervised:
            self._candidate, score = averaged(self._model, self._origin, self._score)
        else:
            score = self._score(self._model)
        if score > self.best_score or self._plan.keeps == "last":
            self.best_score, self._best_step = score, self.step
            self._best.load_state_dict(self._candidate.state_dict())
        return score

    def _save(self) -> None:
        record = self._model.record
        state = {
            "shapes": {"network": record.network, "noise_estimator": record.noise_estimator},
            "first_weights": self._origin.state_dict(),
            "weights": self._model.state_dict(),
            "best_weights": self._best.state_dict(),
            "optimizers": self._learner.state(),
            "step": self.step,
            "best_step": self._best_step,
            "seconds": self.seconds,
            "base_score": self.base_score,
            "best_score": self.best_score,
        }
        save_checkpoint(self._checkpoint, self._job, state)

    def _origin_in(self, state: dict[str, Any]) -> Model:
        """The model that a stored run began with. The base may have changed since."""
        origin = Model.from_record(replace(self._base.record, **state["shapes"]), self._base.name)
        origin.load_state_dict(state["first_weights"])
        return origin.to(self._device)

    def _resume(self, state: dict[str, Any]) -> None:
        self._model.load_state_dict(state["weights"])
        self._best.load_state_dict(state["best_weights"])
        self._learner.resume(state["optimizers"])
        self.step, self._best_step = state["step"], state["best_step"]
        self.seconds = state["seconds"]
        self.base_score, self.best_score = state["base_score"], state["best_score"]
        if state["base_score"] is None:
            self.base_score = self._score(self._base)
            self.best_score = self._score(copy.deepcopy(self._best).to(self._device))
            if self.best_score <= self.base_score and self._plan.keeps == "best":
                self.best_score, self._best_step = self.base_score, 0
