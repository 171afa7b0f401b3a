"""The `grainless` program: a command if one is named, and otherwise the window."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import grainless
from grainless.core.errors import GrainlessError
from grainless.files.paths import status_of

_COMMANDS = ("restore", "train", "evaluate", "models", "ablate")
_INTERRUPTED = 130


def build_parser(names: Sequence[str] = _COMMANDS) -> argparse.ArgumentParser:
    """Only the commands in `names` are loaded."""
    parser = argparse.ArgumentParser(
        prog="grainless",
        usage="grainless [PHOTO...]\n       grainless COMMAND ...",
        description="Remove noise and JPEG damage, and upscale. With no command, the window opens.",
    )
    parser.add_argument("--version", action="version", version=f"Grainless {grainless.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="grainless", required=True)
    for name in names:
        module = import_module(f"grainless_app.commands.{name}")
        summary = (module.__doc__ or "").strip()
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def run() -> NoReturn:
    """Where the process starts and ends."""
    status = main()
    if sys.argv[1:2] == ["restore"]:
        os._exit(status)  # All is written and flushed, and taking torch apart would add a tenth.
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it has only cp1252's letters
            stream.reconfigure(errors="backslashreplace")
    # A lone word that is neither a command nor a file is more likely a slip than a photo.
    is_photo = not words or (
        words[0] not in _COMMANDS and (Path(words[0]).suffix or status_of(Path(words[0])))
    )
    if is_photo and not any(word.startswith("-") for word in words):
        return _open_window([Path(word) for word in words])
    return _run_command(words)


def _open_window(photos: list[Path]) -> int:
    try:
        from grainless_app.window.start import run_window
    except ImportError as error:
        from grainless_app.commands.console import say

        say(f"The window needs a library that this system lacks ({error}). The commands work without it.")
        return 1
    return run_window(photos)


def _run_command(words: list[str]) -> int:
    from grainless_app.commands.console import discard_output, say

    given = build_parser(words[:1] if words[0] in _COMMANDS else _COMMANDS).parse_args(words)
    try:
        status: int = given.run(given)
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output(sys.stdout)
        return 1
    except GrainlessError as error:
        say(str(error))
        return 1
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        return 1
    except KeyboardInterrupt:
        say("Stopped.")
        return _INTERRUPTED
    return status
