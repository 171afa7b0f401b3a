"""Tests a packaged folder as a user's machine would run it: with no Python, and an empty environment."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
import rawpy
import tifffile
import torch
from numpy.typing import NDArray
from PIL import Image

import grainless
import grainless_resources
from grainless.files.opening import open_photo
from grainless.networks.community import import_spandrel

_PATIENCE = 120
_COMPRESSIONS = (
    "lzw",
    "zlib",
    "zstd",
    "lzma",
    "packbits",
    "jpeg",
    "jpegxl",
    "jpeg2000",
    "webp",
    "lerc",
    "png",
)
_SAMPLE = np.array(Image.open(grainless_resources.SAMPLE))[128:384, 128:384]


def bare_environment(folder: Path) -> dict[str, str]:
    names = ("SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE", "KMP_AFFINITY")  # the last is for Wine
    needed = {name: os.environ[name] for name in names if name in os.environ}
    return {**needed, "GRAINLESS_HOME": str(folder / "home")}


def run(program: Path, folder: Path, *words: str | Path) -> None:
    ended = subprocess.run(
        [program, *words], env=bare_environment(folder), cwd=folder, stderr=subprocess.PIPE, errors="replace"
    )
    # Without a part of LLVM or of torch, the program would still give the right picture, but slowly.
    assert ended.returncode == 0 and "taken over" not in ended.stderr, ended.stderr


def pixels_of(path: Path) -> NDArray[Any]:
    return open_photo(path).pages[0].picture.pixels


def psnr(picture: NDArray[Any], truth: NDArray[Any]) -> float:
    return float(10 * np.log10(255**2 / np.mean((picture.astype(float) - truth) ** 2)))


def check_formats(program: Path, folder: Path) -> None:
    (photos := folder / "photos é").mkdir()
    Image.fromarray(_SAMPLE).save(photos / "plain.png")
    Image.fromarray(_SAMPLE).save(photos / "camera.jpg", quality=40)
    tifffile.imwrite(photos / "deep.tif", _SAMPLE * np.uint16(257))
    pillow_heif.from_pillow(Image.fromarray(_SAMPLE)).save(photos / "phone.heic")
    Image.fromarray(_SAMPLE[:64, :64]).convert("1").save(photos / "fax.tif", compression="group4")
    for compression in _COMPRESSIONS:
        tifffile.imwrite(photos / f"{compression}.tif", _SAMPLE[:64, :64], compression=compression)
    run(program, folder, "restore", photos, "-o", "out/")

    assert {path.stem for path in (folder / "out").iterdir()} == {path.stem for path in photos.iterdir()}
    expected = grainless.restore(_SAMPLE)
    for name, step in (("plain.png", 1), ("deep.tif", 257)):
        error = np.abs(pixels_of(folder / "out" / name) / step - expected).max()
        assert error <= 1.5, f"{name} differs from the library's result"
    assert psnr(pixels_of(folder / "out/camera.jpg"), expected) > psnr(
        pixels_of(photos / "camera.jpg"), expected
    )


def check_raw(program: Path, folder: Path) -> None:
    """A grey wall, shot by a noisy Bayer sensor, comes back as a DNG that LibRaw develops cleaner."""
    mosaic = np.random.default_rng(0).normal(3000, 150, (256, 256)).astype(np.uint16)
    tags: Any = [
        (tifffile.TIFF.TAGS[name], kind, len(values), values)
        for name, kind, values in (
            ("DNGVersion", "B", (1, 4, 0, 0)),
            ("CFARepeatPatternDim", "H", (2, 2)),
            ("CFAPattern", "B", (0, 1, 1, 2)),
            ("WhiteLevel", "H", (16383,)),
        )
    ]
    tifffile.imwrite(folder / "shot.dng", mosaic, photometric="cfa", extratags=tags, metadata=None)
    run(program, folder, "restore", "shot.dng", "-o", "raw/")
    before, after = (
        rawpy.imread(str(folder / name)).postprocess(no_auto_bright=True, output_bps=16)[16:-16, 16:-16, 1]
        for name in ("shot.dng", "raw/shot.dng")
    )
    assert after.std() < before.std() / 2 and abs(after.mean() / before.mean() - 1) < 0.02


def check_community_model(program: Path, folder: Path) -> None:
    """Real-ESRGAN's general model if $GRAINLESS_DATA has it, or else its kind with random weights."""
    spandrel = import_spandrel()
    weights = Path(os.environ.get("GRAINLESS_DATA", folder), "community/realesr-general-x4v3.pth").resolve()
    if not weights.exists():
        torch.manual_seed(0)
        network = spandrel.architectures.Compact.Compact(num_feat=32, num_conv=3, upscale=4)
        torch.save(network.state_dict(), weights := folder / "random.pth")
    Image.fromarray(small := _SAMPLE[:96, :96]).save(folder / "small.png")
    run(program, folder, "restore", "small.png", "--model", weights, "--scale", "4", "-o", "large.png")
    described = spandrel.ModelLoader().load_from_state_dict(torch.load(weights))
    expected = described(torch.tensor(small / 255).float().permute(2, 0, 1)[None])[0].permute(1, 2, 0)
    agreement = psnr(pixels_of(folder / "large.png"), expected.numpy() * 255)
    print(f"{weights.name} agrees with spandrel to {agreement:.1f} dB.")
    assert agreement >= 48


def check_fine_tuning(program: Path, folder: Path) -> None:
    (clean := folder / "clean").mkdir()
    for index, picture in enumerate((_SAMPLE, _SAMPLE[::-1])):
        Image.fromarray(picture).save(clean / f"{index}.png")
    run(program, folder, "train", "--clean", clean, "--minutes", "0.05", "-o", "tuned.safetensors")
    run(program, folder, "restore", clean / "0.png", "--model", "tuned.safetensors", "-o", "tuned.avif")
    assert pixels_of(folder / "tuned.avif").shape == _SAMPLE.shape


@contextmanager
def screen() -> Iterator[dict[str, str]]:
    """The variables that lead a program to a screen, which on Linux is Xvfb."""
    if sys.platform != "linux":
        yield {}
        return
    with subprocess.Popen(
        ["Xvfb", "-noreset", "-displayfd", "1"], stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}"}
        finally:
            server.terminate()


def is_shown(title: str, display: dict[str, str]) -> bool:
    if sys.platform == "win32":
        user32 = ctypes.windll.user32
        return bool(user32.IsWindowVisible(user32.FindWindowW(None, title)))
    search = ["xdotool", "search", "--onlyvisible", "--name", title]
    return subprocess.run(search, env=os.environ | display, capture_output=True).returncode == 0


def check_window(program: Path, folder: Path) -> None:
    """Open a photo, show the inspector, and see that nothing went to the error log."""
    Image.fromarray(_SAMPLE).save(photo := folder / "shown.png")
    (folder / "home/preferences.json").write_text('{"inspector": true}')
    with (
        screen() as display,
        subprocess.Popen([program, photo], env=bare_environment(folder) | display) as window,
    ):
        started = time.monotonic()
        try:
            while not is_shown(f"{photo.name} – Grainless", display):
                assert window.poll() is None and time.monotonic() < started + _PATIENCE, "no window appeared"
                time.sleep(0.05)
            print(f"The window appeared after {time.monotonic() - started:.1f} s.")
            time.sleep(15)
            log = folder / "home/errors.log"
            assert window.poll() is None and not log.exists(), log.exists() and log.read_text()
        finally:
            window.kill()


def main() -> None:
    built = Path(sys.argv[1]).resolve()
    window = built / ("grainless.exe" if sys.platform == "win32" else "grainless")
    command = built / "grainless-console.exe" if sys.platform == "win32" else window
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary)).joinpath("home").mkdir()
        for check in (check_formats, check_raw, check_community_model, check_fine_tuning):
            check(command, folder)
        if sys.platform != "darwin":
            check_window(window, folder)


if __name__ == "__main__":
    main()
