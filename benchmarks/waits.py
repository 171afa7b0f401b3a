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


def write_photo(path: Path, megapixels: float) -> None:
    Image.fromarray(noisy_photo(megapixels)).save(path, quality=92)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", help="one to time beside this environment's, such as a packaged build")
    parser.add_argument("--megapixels", type=float, nargs="+", default=[0.6, 10, 100])
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    programs: list[Words] = [[sys.executable, "-m", "grainless_app"]]
    if given.program:
        programs.append([given.program])
    measure("--help", programs, ["--help"], given.runs)
    with tempfile.TemporaryDirectory() as name:
        source, target = Path(name, "photo.jpg"), Path(name, "result.jpg")
        for megapixels in given.megapixels:
            with ProcessPoolExecutor(1) as pool:  # or this process's peak would count as each command's
                pool.submit(write_photo, source, megapixels).result()
            measure(
                f"{megapixels} MP JPEG",
                programs,
                ["restore", source, "-o", target, "--overwrite"],
                given.runs,
            )


if __name__ == "__main__":
    main()
