"""Times each output format beside its codec, and a stack and a folder of small files beside one photo."""

import io
import tempfile
import timeit
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

import grainless
from grainless.core.export import ExportOptions
from grainless.core.picture import Picture
from grainless.core.planes import Pixels
from grainless.core.settings import Settings
from grainless.files.photo import Page, Photo
from grainless.files.saving import save_photo
from grainless.files.targets import plan_targets
from grainless.pipeline.batch import Order, restore_files
from pictures import noisy_photo

_CODECS: dict[str, Callable[[Pixels], object]] = {
    "jpg": partial(imagecodecs.jpeg8_encode, level=97, subsampling="444"),
    "png": partial(imagecodecs.png_encode, level=1, strategy=zlib.Z_RLE),
    "tif": lambda pixels: tifffile.imwrite(
        io.BytesIO(), pixels, compression="zlib", compressionargs={"level": 1}, predictor=True
    ),
    "webp": partial(imagecodecs.webp_encode, level=95, lossless=False, method=2),
    "avif": partial(imagecodecs.avif_encode, level=92, speed=8, numthreads=0),
}
_SMALL = 192, 256


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def time_formats(folder: Path, pixels: Pixels) -> None:
    photo = Photo((Page(Picture.from_array(pixels), 8),), "png", lossless=False)
    for suffix, codec in _CODECS.items():
        ours = seconds(partial(save_photo, photo, folder / f"result.{suffix}", overwrite=True))
        print(f"Save as {suffix:5}{ours:7.2f} s; the codec alone {seconds(partial(codec, pixels)):.2f} s")


def time_batch(name: str, source: Path, whole: Pixels) -> None:
    def run() -> None:
        pairs = plan_targets([source], f"{source}-restored/", ExportOptions(), print)
        list(restore_files([Order(pair, Settings()) for pair in pairs], print, overwrite=True))

    alone = seconds(partial(grainless.restore, whole), 1)
    print(f"{name}: {seconds(run, 1):.2f} s; as many pixels in one array {alone:.2f} s")


def main() -> None:
    large = noisy_photo(6)
    height, width = _SMALL
    pieces = [
        large[top : top + height, left : left + width]
        for top in range(0, large.shape[0] - height, height)
        for left in range(0, large.shape[1] - width, width)
    ][:100]
    together = np.vstack([np.hstack(pieces[start : start + 10]) for start in range(0, 100, 10)])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        time_formats(folder, grainless.restore(large))
        (folder / "small").mkdir()
        for number, piece in enumerate(5 * pieces):
            Image.fromarray(piece).save(folder / f"small/{number}.jpg", quality=95)
        time_batch("500 JPEG files", folder / "small", np.tile(together, (5, 1, 1)))
        planes = np.stack(pieces)[..., 1] * np.uint16(257)
        tifffile.imwrite(folder / "stack.tif", planes, imagej=True)
        time_batch("A stack of 100 planes", folder / "stack.tif", together[..., 1] * np.uint16(257))


if __name__ == "__main__":
    main()
