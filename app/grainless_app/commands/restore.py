"""Restore photos, or whole folders of them."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from grainless.core.export import ExportOptions
from grainless.core.settings import SCALES, TASKS, Settings
from grainless.files.formats import FORMATS
from grainless.files.records import is_result_of
from grainless.files.targets import plan_targets
from grainless_app.commands.console import add_model_options, loading, progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a photo or a folder")
    add("-o", "--output", required=True, metavar="FILE|FOLDER/")
    add(
        "--task",
        choices=TASKS,
        help="default: upscale if a scale is given, or what the model is for, or denoise",
    )
    add_model_options(parser)
    add("--scale", type=int, choices=SCALES, help="for upscaling (default: 2)")
    add("--strength", type=float, default=1.0, metavar="S", help="from 0 to 2 (default: 1)")
    add("--colour-strength", type=float, metavar="S", help="for colour alone (default: the strength)")
    add("--format", choices=FORMATS, help="default: the input's, or one that loses nothing")
    add("--no-location", action="store_true", help="leave out GPS data and place names")
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--overwrite", action="store_true", help="replace earlier results")
    existing.add_argument("--skip-existing", action="store_true", help="continue an interrupted batch")


def run(given: argparse.Namespace) -> int:
    pairs = plan_targets(given.inputs, given.output, ExportOptions(given.format), say)
    if given.skip_existing:
        wanted = [pair for pair in pairs if not is_result_of(pair.target, pair.source)]
        if len(wanted) < len(pairs):
            say(f"Skipped {len(pairs) - len(wanted)} of {len(pairs)}, already done.")
        pairs = wanted
    with loading():
        settings = _settings(given)
        from grainless.pipeline.batch import Outcome, restore_files

    work = [(pair, settings) for pair in pairs]
    events = restore_files(work, say, overwrite=given.overwrite, keep_location=not given.no_location)
    failures = 0
    with closing(events), progress_bar("Restoring") as show:
        for event in events:
            if not isinstance(event, Outcome):
                show(event, "")
            elif event.error:
                failures += 1
                say(event.error)
            else:
                say(f"{event.pair.target}: {event.description}", sys.stdout)
                if event.loss:
                    say(event.loss)
    if failures and len(pairs) > 1:
        say(f"{failures} of {len(pairs)} photos failed.")
    return 1 if failures else 0


def _settings(given: argparse.Namespace) -> Settings:
    """Checked against the model and the device once, so that a slip is not reported for every file."""
    from grainless.backends.devices import choose_device
    from grainless.models.loading import describe_model

    task = given.task or ("upscale" if given.scale else None)
    entry = describe_model(given.model or Settings(task or "denoise").model_name)
    task = task or entry.tasks[0]
    entry.check_task(task)
    choose_device(given.device)
    if given.noise is not None and not entry.takes_noise:
        say(f"The model {entry.name} takes no noise level, so --noise has no effect.")
    if given.scale and task != "upscale":
        say("--scale has no effect unless the task is upscale.")
    scale = given.scale or 2
    return Settings(
        task, given.model, given.noise, scale, given.strength, given.colour_strength, given.device
    )
