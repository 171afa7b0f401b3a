"""Times what users of the command wait for, from file to file, with its peak memory. POSIX only."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from PIL import Image

from pictures import noisy_photo

Words = list[str | Path]


def run(command: Words) -> tuple[float, float]:
    """Seconds, and peak memory in GiB."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def measure(label: str, programs: list[Words], words: Words, runs: int) -> None:
    """Print each program's medians. They take turns, so that a busy spell slows all alike."""
    rounds = [[run([*program, *words]) for program in programs] for _ in range(runs)]
    medians = (map(median, zip(*results, strict=True)) for results in zip(*rounds, strict=True))
    print(f"{label:28}", *(f"{seconds:7.2f} s {peak:5.2f} GiB" for seconds, peak in medians), flush=True)


def write_photos(folder: Path) -> None:
    (folder / "many").mkdir()
    for size in (0.6, 10, 100):
        Image.fromarray(noisy_photo(size)).save(folder / f"{size}.jpg", quality=92)
    small = Image.fromarray(noisy_photo(0.1))
    for number in range(500):
        small.save(folder / "many" / f"{number}.jpg", quality=92)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", help="one to time beside this environment's, such as a packaged build")
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    programs: list[Words] = [[sys.executable, "-m", "grainless_app"]]
    if given.program:
        programs.append([given.program])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:  # or this process's peak would count as each command's
            pool.submit(write_photos, folder).result()
        measure("--help", programs, ["--help"], given.runs)
        for label, source, options in (
            *((f"{size} MP JPEG", f"{size}.jpg", []) for size in (0.6, 10, 100)),
            *(
                (f"10 MP JPEG to {kind}", "10.jpg", ["--format", kind])
                for kind in ("png", "tiff", "webp", "avif")
            ),
            ("0.6 MP JPEG upscaled 4×", "0.6.jpg", ["--scale", "4"]),
            ("500 JPEGs of 0.1 MP", "many", []),
        ):
            words: Words = ["restore", folder / source, "-o", folder / "out", "--overwrite", *options]
            measure(label, programs, words, given.runs)


if __name__ == "__main__":
    main()
