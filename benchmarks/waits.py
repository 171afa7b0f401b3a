"""Times what users of the command wait for, from file to file, with its peak memory. POSIX only."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

from pictures import noisy_photo


def measure(label: str, command: list[str | Path]) -> None:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    gibibytes = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{label:34}{time.perf_counter() - started:7.2f} s {gibibytes:6.2f} GiB", flush=True)


def write_photos(folder: Path) -> None:
    (folder / "many").mkdir()
    for size in (0.6, 10, 100):
        Image.fromarray(noisy_photo(size)).save(folder / f"{size}.jpg", quality=92)
    small = Image.fromarray(noisy_photo(0.1))
    for number in range(500):
        small.save(folder / "many" / f"{number}.jpg", quality=92)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", help="such as a packaged executable (default: this environment's)")
    chosen = parser.parse_args().program
    program: list[str | Path] = [chosen] if chosen else [sys.executable, "-m", "grainless_app"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:  # or this process's peak would count as each command's
            pool.submit(write_photos, folder).result()
        measure("--help", [*program, "--help"])
        for label, source, options in (
            *((f"{size} MP JPEG", f"{size}.jpg", []) for size in (0.6, 10, 100)),
            *(
                (f"10 MP JPEG to {kind}", "10.jpg", ["--format", kind])
                for kind in ("png", "tiff", "webp", "avif")
            ),
            ("0.6 MP JPEG upscaled 4×", "0.6.jpg", ["--scale", "4"]),
            ("500 JPEGs of 0.1 MP", "many", []),
        ):
            measure(
                label, [*program, "restore", folder / source, "-o", folder / "out", "--overwrite", *options]
            )


if __name__ == "__main__":
    main()
