"""Restore photos, or whole folders of them."""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from grainless.core.errors import GrainlessError
from grainless.core.export import BITS, ExportOptions
from grainless.core.settings import SCALES, Settings
from grainless.core.steps import Step
from grainless.files.formats import FORMATS
from grainless.files.records import is_result_of
from grainless.files.targets import SUFFIX_BESIDE, plan_targets
from grainless.models.entry import Group
from grainless_app.commands.console import add_device_option, progress_bar, say
from grainless_app.startup import keep_freed_memory, load_large_libraries, loading

if TYPE_CHECKING:
    from grainless.core.masks import Masks
    from grainless.files.photo import Photo

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a photo or a folder")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("-o", "--output", metavar="FILE|FOLDER/")
    add("--beside", action="store_true", help="save each result beside its original")

    add = parser.add_argument_group(
        "steps",
        "With no task and no model, each photo is denoised and deblocked as far as it needs. "
        "An option that takes STEP= may be given once for each step.",
    ).add_argument

    def add_by_step(flag: str, convert: Callable[[str], object], metavar: str, help: str) -> None:
        add(flag, action="append", default=[], type=_by_step(convert), metavar=f"[STEP=]{metavar}", help=help)

    add("--task", action="append", metavar="STEP[,STEP...]", help=f"of {', '.join(Step)}, run in that order")
    add_by_step("--model", str, "NAME|FILE", "with no task, it runs alone (default: the step's own)")
    add("--noise", metavar="auto[+N|-N]|SIGMA", help="on the 0-255 scale (default: auto)")
    add("--scale", type=int, choices=SCALES, help="turns upscaling on (default for that task: 2)")
    add_by_step("--strength", float, "S", "from 0 to 2 (default: 1)")
    add_by_step("--colour-strength", float, "S", "for colour alone (default: the strength)")
    add("--grain", type=float, metavar="G", help="fine grain to put back, from 0 to 1 (default: 0)")
    add_by_step("--mask", Path, "FILE", "a grey picture: where it is black, only upscaling acts")
    add("--preset", metavar="NAME", help="settings saved in the window, which other options override")
    add_device_option(parser)

    saving = parser.add_argument_group("saving")
    add = saving.add_argument
    add("--format", choices=FORMATS, help="default: the input's, or one that loses nothing")
    add("--quality", type=int, metavar="1-100", help="for JPEG, WebP and AVIF")
    add("--bits", type=int, choices=BITS, help="of a channel (default: the input's)")
    add("--longest-side", type=int, metavar="PIXELS", help="shrink any larger result to this")
    add("--suffix", default="", metavar="TEXT", help=f"added to names (with --beside: {SUFFIX_BESIDE})")
    add("--no-location", action="store_true", help="leave out GPS data and place names")
    add = saving.add_mutually_exclusive_group().add_argument
    add("--overwrite", action="store_true", help="replace earlier results")
    add("--skip-existing", action="store_true", help="continue an interrupted batch")


def _by_step(convert: Callable[[str], T]) -> Callable[[str], tuple[Step | None, T]]:
    def value(text: str) -> tuple[Step | None, T]:
        name, equals, rest = text.partition("=")
        if equals and name in list(Step):
            return Step.named(name), convert(rest)
        return None, convert(text)

    return value


def run(given: argparse.Namespace) -> int:
    export = ExportOptions(
        given.format, given.quality, given.bits, given.longest_side, given.suffix, not given.no_location
    )
    keep_freed_memory()
    with ThreadPoolExecutor(1) as ahead, loading():
        import_module("grainless.files.opening")  # on this thread: two that import NumPy at once can fail
        is_alone = len(given.inputs) == 1 and not given.skip_existing
        reading = ahead.submit(_opened, given.inputs[0], given.scale or 1) if is_alone else None
        ahead.submit(load_large_libraries)
        from grainless.models.loading import describe_model
        from grainless.pipeline.batch import Order, Outcome, restore_files
        from grainless.pipeline.plan import needs_development

        settings, masks = _settings(given), _masks(given)
    read_ahead = reading.result() if reading else []

    pairs = plan_targets(given.inputs, given.output, export, say, lambda _: needs_development(settings))
    if given.skip_existing:
        wanted = [pair for pair in pairs if not is_result_of(pair.target, pair.source)]
        if len(wanted) < len(pairs):
            say(f"Skipped {len(pairs) - len(wanted)} of {len(pairs)}, already done.")
        pairs = wanted

    models = [model for step in settings.possible_steps if (model := settings[step].model)]
    if pairs and any(describe_model(model).group is Group.IMPORTED for model in models):
        _say_if_slow(read_ahead or _opened(pairs[0].source, settings.enlargement), settings, len(pairs))

    work = [Order(pair, settings, masks, read_ahead=read_ahead) for pair in pairs]
    also_read = [*map(Path, models), *(path for _, path in given.mask)]
    events = restore_files(work, say, export, overwrite=given.overwrite, originals=also_read)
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


def _opened(path: Path, enlargement: int) -> "list[Photo]":
    """The photo, or nothing for a folder or for a bad file, which is reported in its turn."""
    from grainless.files.opening import open_photo

    with suppress(GrainlessError):
        return [open_photo(path, enlargement)]
    return []


def _say_if_slow(opened: "list[Photo]", settings: Settings, count: int) -> None:
    from grainless.backends.timing import SLOW_SECONDS, spoken
    from grainless.pipeline.restoration import Restoration

    if not opened:
        return
    (first,) = opened
    with suppress(GrainlessError):
        restoration = Restoration(first.pages[0].picture, settings, lambda _: None)
        if (seconds := restoration.seconds() * len(first.pages) * count) >= SLOW_SECONDS:
            remark = ", if the photos are like the first" if count > 1 else ""
            say(f"This will take {spoken(seconds)}{remark}.")


def _settings(given: argparse.Namespace) -> Settings:
    from grainless.pipeline.arguments import settings_from
    from grainless.pipeline.presets import load_preset

    return settings_from(
        say,
        preset=None if given.preset is None else load_preset(given.preset),
        task=given.task and ",".join(given.task),
        models=given.model,
        noise=given.noise,
        scale=given.scale,
        strengths=given.strength,
        colour_strengths=given.colour_strength,
        grain=given.grain,
        device=given.device,
    )


def _masks(given: argparse.Namespace) -> "Masks":
    from grainless.core.masks import GreyMask
    from grainless.files.opening import open_photo
    from grainless.pipeline.arguments import masks_from

    return masks_from([(step, GreyMask(open_photo(path).pages[0].shown)) for step, path in given.mask])
