"""What the commands share: messages, the progress bar and the choice of device."""

import argparse
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from grainless.core.settings import DEVICES

tqdm.set_lock(threading.RLock())  # its own is between processes, and must be given back at exit


def printable(text: str) -> str:
    """A file's name can hold codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(message: str, file: TextIO | None = None) -> None:
    """To stderr unless `file` is given, above any progress bar. The work goes on if nobody is reading."""
    file = file or sys.stderr
    try:
        tqdm.write(printable(message), file)
        file.flush()
    except OSError:
        discard_output(file)


def discard_output(file: TextIO) -> None:
    """For a pipe that its reader has closed. Otherwise every later write fails, as does the flush at exit."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), file.fileno())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, str], None]]:
    """Gives a function of the part done and a remark. A log gets a line now and then, not a bar."""
    layout = "{desc} {percentage:3.0f}%{bar}{remaining} left{postfix}"
    started = logged = time.monotonic()
    with tqdm(
        desc=label,
        total=1,
        leave=False,
        smoothing=0,
        disable=None,
        bar_format=layout.replace("{bar}", " |{bar}| "),
    ) as bar:

        def show(done: float, remark: str) -> None:
            nonlocal logged
            if not bar.disable:
                bar.set_postfix_str(printable(remark), refresh=False)
                bar.update(done - bar.n)
            elif (now := time.monotonic()) > logged + min(60, 1 + (logged - started) / 2):
                logged = now
                line = layout.replace("{bar}", ", ")
                say(tqdm.format_meter(done, 1, now - started, prefix=label, bar_format=line, postfix=remark))

        yield show


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, default="auto")
