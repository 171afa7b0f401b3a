"""Fine-tune a model on your own images."""

import argparse
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from grainless.core.jobs import finish
from grainless.training.request import DAMAGES, UNTRAINED, Request
from grainless_app.commands.console import add_device_option, printable, progress_bar, say


def sigma_range(text: str) -> tuple[float, float]:
    low, _, high = text.partition("-")
    return float(low), float(high or low)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--clean", type=Path, metavar="FOLDER", help="clean images; alone, they are damaged as --damage says")
    add("--noisy", type=Path, metavar="FOLDER", help="noisy images; with --clean, pairs matched by name")
    add(
        "--from",
        dest="base",
        metavar="NAME|FILE",
        help=f"default: the bundled model for the damage; from nothing: {', '.join(UNTRAINED)}",
    )
    add("--minutes", type=float, default=Request.minutes, metavar="M", help="default: %(default)s")
    add("-o", "--output", type=Path, required=True, metavar="FILE")
    add("--damage", choices=DAMAGES, help="default: gaussian if --sigma is given, or else camera")
    add("--sigma", type=sigma_range, metavar="S|LOW-HIGH", help="of Gaussian noise (default: 0-55)")
    add("--learning-rate", type=float, metavar="RATE")
    add("--patch", type=int, default=Request.patch, metavar="PIXELS", help="default: %(default)s")
    add("--batch", type=int, default=Request.batch, metavar="PATCHES", help="default: %(default)s")
    add_device_option(parser)
    add("--overwrite", action="store_true", help="replace the output if it exists")


def run(given: argparse.Namespace) -> int:
    shared = ("output", "clean", "noisy", "base", "minutes", "learning_rate", "patch", "batch", "device")
    request = Request(
        **{name: getattr(given, name) for name in shared},
        damage=given.damage or ("gaussian" if given.sigma else "camera"),
        sigma=given.sigma or Request.sigma,
    )
    request.check_output(given.overwrite)

    from grainless.training.fine_tuning import prepare

    tuning = finish(prepare(request, say))
    if training := tuning.training:
        if training.step:
            say(f"Resuming at step {training.step}.")
        remark = ""
        with _interruption() as stop, closing(training.run()) as steps, progress_bar("Training") as show:
            for progress in steps:
                if progress.score is not None:
                    remark = training.describe(progress.score)
                show(progress.done, remark)
                if stop.is_set():
                    break
    print(printable(tuning.save()))
    print(printable(f"Saved {request.output}."))
    if training and not training.is_finished:
        say("Stopped early. Run the same command to go on.")
    return 0


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Ctrl+C sets the event, so that training stops between two steps and not inside one."""
    stop = threading.Event()
    previous = {
        number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
