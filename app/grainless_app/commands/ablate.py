"""Run the paper's ablation, and plot its four curves."""

import argparse
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.files.originals import Originals
from grainless_app.commands.console import add_device_option, printable, progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("clean", type=Path, metavar="FOLDER", help="the clean images to train on")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the plot, a PNG")
    add("--steps", type=int, default=1000, help="for each of the four networks (default: %(default)s)")
    add_device_option(parser)
    add("--overwrite", action="store_true", help="replace the output if it exists")


def run(given: argparse.Namespace) -> int:
    output: Path = given.output
    if output.suffix.lower() != ".png":
        raise GrainlessError(f"The plot is a PNG file, which {output} is not. Name one such as ablation.png.")
    Originals([given.clean]).check(output, given.overwrite)

    from grainless.core.jobs import finish
    from grainless.files.writing import write_atomically
    from grainless.training.ablation import ablate
    from grainless_app.plots import curves_png

    with progress_bar("Training") as show:
        curves = finish(ablate(given.clean, given.steps, given.device, say), lambda done: show(done, ""))
    for name, curve in curves.items():
        print(f"{name:26}{curve[-1][1]:6.2f} dB")
    write_atomically(output, curves_png(curves, "Steps", "Held-back PSNR, dB"))
    print(printable(f"Saved {output}."))
    return 0
