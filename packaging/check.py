"""Tests a packaged executable as a user's machine would run it: with no Python, and an empty environment."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

import grainless
import grainless_resources
from grainless.files.opening import open_photo
from grainless.files.vips import image_of

_PATIENCE = 60


def bare_environment(folder: Path) -> dict[str, str]:
    needed = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP", "USERNAME") if name in os.environ}
    return {**needed, "GRAINLESS_HOME": str(folder / "home")}


def check_commands(program: str, folder: Path) -> None:
    def run(*words: str | Path) -> None:
        subprocess.run([program, *words], env=bare_environment(folder), cwd=folder, check=True)

    sample = np.array(Image.open(grainless_resources.SAMPLE))
    (photos := folder / "photos é").mkdir()
    Image.fromarray(sample).save(photos / "plain.png")
    image_of(sample * np.uint16(257)).write_to_file(photos / "deep.tif")
    pillow_heif.from_pillow(Image.fromarray(sample[:128, :128])).save(photos / "phone.heic")
    run("restore", photos, "-o", "out/")
    expected = grainless.restore(sample)
    for name, step in (("plain.png", 1), ("deep.tif", 257)):
        pixels = open_photo(folder / "out" / name).pages[0].picture.pixels
        assert np.abs(pixels / step - expected).max() <= 1.5, f"{name} differs from the library's result"
    assert open_photo(folder / "out/phone.png").pages[0].picture.pixels.shape == (128, 128, 3)
    run("train", "--clean", "out", "--minutes", "0.05", "-o", "tuned.safetensors")
    run("restore", photos / "phone.heic", "--model", "tuned.safetensors", "-o", "tuned.avif")


def check_window(program: str, folder: Path) -> None:
    """Under Xvfb: open a photo, show the inspector, and see that nothing went to the error log."""
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        display = {"DISPLAY": f":{server.stdout.readline().strip()}"}
        (folder / "home").mkdir(exist_ok=True)
        (folder / "home/preferences.json").write_text('{"inspector": true}')
        started = time.monotonic()
        window = subprocess.Popen([program, folder / "out/plain.png"], env=bare_environment(folder) | display)
        try:
            while subprocess.run(
                ["xdotool", "search", "--onlyvisible", "--name", "Grainless"],
                env=os.environ | display,
                capture_output=True,
            ).returncode:
                assert window.poll() is None and time.monotonic() < started + _PATIENCE, "no window appeared"
                time.sleep(0.05)
            print(f"The window appeared after {time.monotonic() - started:.1f} s.")
            time.sleep(8)
            log = folder / "home/errors.log"
            assert window.poll() is None and not log.exists(), log.exists() and log.read_text()
        finally:
            window.kill()
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        check_commands(sys.argv[1], Path(folder))
        if sys.platform == "linux":
            check_window(sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
