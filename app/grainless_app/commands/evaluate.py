"""Score a model on a folder: PSNR and SSIM."""

import argparse
import json
import math
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from grainless.core.errors import GrainlessError
from grainless.core.settings import SCALES
from grainless_app.commands.console import add_device_option, printable, say

_COLUMNS = {"psnr_before": ".2f", "ssim_before": ".4f", "psnr": ".2f", "ssim": ".4f"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clean", type=Path, metavar="FOLDER", help="the clean images")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--sigma", type=float, help="add Gaussian noise, and denoise")
    add("--quality", type=int, help="compress the brightness as JPEG, and deblock")
    add("--blur", choices=("soft", "misfocused", "shaken"), help="blur, and sharpen")
    add("--scale", type=int, choices=SCALES, help="shrink, and upscale")
    add("--noisy", type=Path, metavar="FOLDER", help="restore these, matched by name")
    parser.add_argument("--model", metavar="NAME|FILE", help="default: the task's own")
    parser.add_argument("--noise", metavar="auto|SIGMA", help="on the 0-255 scale (default: auto)")
    add_device_option(parser)
    parser.add_argument("--grey", action="store_true", help="make the images grey first")
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")


def run(given: argparse.Namespace) -> int:
    from grainless.models.loading import describe_model
    from grainless.pipeline.arguments import by_step, settings_from
    from grainless.scoring.evaluation import evaluate

    amounts = {
        "denoise": given.sigma,
        "deblock": given.quality,
        "sharpen": given.blur,
        "upscale": given.scale,
    }
    if given.noisy:
        tasks = describe_model(given.model or "photo").tasks
        task = next((task for task in ("denoise", "sharpen") if task in tasks), "deblock")
    else:
        task = next(task for task, amount in amounts.items() if amount is not None)
    settings = settings_from(
        say, task=task, models=by_step(given.model), noise=given.noise, scale=given.scale, device=given.device
    )
    rows = [
        asdict(score)
        for score in evaluate(given.clean, given.noisy or amounts[task], settings, say, given.grey)
    ]
    if not rows:
        raise GrainlessError("None of the images can be used.")
    mean = {"name": "mean", **{column: fmean(row[column] for row in rows) for column in _COLUMNS}}
    if given.json:
        # JSON has no infinity, which is the PSNR of identical pictures.
        *rows, mean = ({k: None if v == math.inf else v for k, v in row.items()} for row in (*rows, mean))
        print(json.dumps({"images": rows, "mean": mean}, indent=2))
        return 0
    width = max(len(str(row["name"])) for row in (*rows, mean))
    print(f"{'':{width}}  PSNR before  SSIM before         PSNR         SSIM")
    for row in (*rows, mean):
        print(
            printable(f"{row['name']:{width}}"),
            *(f"{row[name]:12{style}}" for name, style in _COLUMNS.items()),
        )
    return 0
