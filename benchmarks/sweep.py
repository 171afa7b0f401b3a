"""Times each feature from file to file, beside the time of its networks and of its codecs.

All run in one process, after a first run of each. `waits.py` has what the command adds by starting up.
"""

import argparse
import io
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import tifffile
import torch
from PIL import Image

import grainless
from grainless.backends.backend import Backend
from grainless.files import opening, saving
from grainless.training.step import Learner
from grainless_app.cli import main as command
from pictures import noisy_photo

_STACK_PAGES = 20
_SMALL_FILES = 500

_spent: dict[str, list[float]] = defaultdict(list)


def watch(owner: Any, name: str, heading: str, clock: Callable[[], float]) -> None:
    real = getattr(owner, name)

    def timed(*args: Any, **kwargs: Any) -> Any:
        started = clock()
        try:
            return real(*args, **kwargs)
        finally:
            _spent[heading].append(clock() - started)

    setattr(owner, name, timed)


def seconds(work: Callable[[], object]) -> float:
    _spent.clear()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def report(label: str, source: Path, output: Path, options: dict[str, Any], pixels: Any = None) -> None:
    """With `pixels`, the library is timed too."""
    words = ["restore", source, "-o", f"{output}/", "--overwrite"]
    words += [word for name, value in options.items() for word in (f"--{name}", value)]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        statuses = []
        whole = seconds(lambda: statuses.append(command([str(word) for word in words])))
    if statuses != [0]:
        print(f"{label:36}{said.getvalue().strip()}")
        return
    line = f"{label:36}{whole:8.2f}{sum(_spent['networks']) / torch.get_num_threads():10.2f}"
    line += f"{sum(_spent['files']):8.2f}"
    if pixels is not None:
        if "mask" in options:
            options = options | {"mask": np.array(Image.open(options["mask"]))}
        line += f"{seconds(lambda: grainless.restore(pixels, **options)):9.2f}"
    print(line, flush=True)


def sweep(folder: Path, megapixels: float, community: Path | None) -> None:
    def run(label: str, share: float = 1, **options: Any) -> None:
        pixels, source = noisy_photo(megapixels * share), folder / "photo.jpg"
        Image.fromarray(pixels).save(source, quality=92)
        in_library = None if "format" in options else pixels
        report(f"{label}, {megapixels * share:.2g} MP", source, folder / "out", options, in_library)

    height, width, _ = noisy_photo(megapixels).shape
    Image.linear_gradient("L").resize((width, height)).save(folder / "mask.png")
    run("Auto")
    run("Denoise, deblock, sharpen", task="denoise,deblock,sharpen")
    run("Sharpen", task="sharpen")
    run("Denoise with a mask", task="denoise", mask=folder / "mask.png")
    for kind in ("jpeg", "png", "tiff", "webp", "avif"):
        run(f"Denoise to {kind}", task="denoise", format=kind)
    run("Upscale ×4", 1 / 16, task="upscale", scale=4)
    if community:
        run("Community model ×4", 1 / 16, model=community, scale=4)
    page = noisy_photo(megapixels / _STACK_PAGES)[..., 1].astype(np.uint16) * 257
    tifffile.imwrite(folder / "stack.tif", np.stack([page] * _STACK_PAGES))
    report(f"16-bit TIFF of {_STACK_PAGES} pages, {megapixels} MP", folder / "stack.tif", folder / "out", {})


def time_fine_tuning(folder: Path) -> None:
    (folder / "clean").mkdir()
    for number in range(4):
        Image.fromarray(noisy_photo(0.2)).save(folder / "clean" / f"{number}.png")
    watch(Learner, "step", "steps", time.perf_counter)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        command(
            ["train", "--clean", f"{folder}/clean", "--minutes", "0.1", "-o", f"{folder}/tuned.safetensors"]
        )
    print(f"{'A step of fine-tuning':36}{median(_spent['steps']):8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, nargs="+", default=[0.6, 10])
    parser.add_argument("--community", type=Path, help="an upscaler's weights")
    parser.add_argument("--raw", type=Path, help="a RAW file")
    given = parser.parse_args()
    watch(Backend, "run", "networks", time.thread_time)
    watch(opening, "open_photo", "files", time.perf_counter)
    watch(saving, "save_photo", "files", time.perf_counter)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with redirect_stdout(io.StringIO()):
            sweep(folder, 0.02, given.community)
        print(f"{'Seconds':36}{'Whole':>8}{'Networks':>10}{'Files':>8}{'Library':>9}")
        for megapixels in given.megapixels:
            sweep(folder, megapixels, given.community)
        if given.raw:
            report("RAW to DNG", given.raw, folder / "out", {})
        (folder / "many").mkdir()
        small = Image.fromarray(noisy_photo(0.1))
        for number in range(_SMALL_FILES):
            small.save(folder / "many" / f"{number}.jpg", quality=92)
        report(f"{_SMALL_FILES} JPEGs of 0.1 MP", folder / "many", folder / "out", {})
        time_fine_tuning(folder)


if __name__ == "__main__":
    main()
