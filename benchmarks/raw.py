"""Times a RAW file's way to DNG and to TIFF beside a JPEG's, with the peak memory. POSIX only."""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from grainless.core.mosaics import BAYER, XTRANS, site_colours
from pictures import noisy_photo
from waits import Words, measure

_BLACK, _WHITE = 512, 16383


def write_photos(folder: Path, megapixels: float) -> None:
    """The mosaics are in tiles of lossless JPEG, as most cameras' are."""
    photo = noisy_photo(megapixels)
    Image.fromarray(photo).save(folder / "photo.jpg", quality=92)
    to_counts = (np.linspace(0, 1, 256) ** 2.2 * (_WHITE - _BLACK) + _BLACK).astype(np.uint16)
    for name, pattern in (("Bayer", BAYER), ("X-Trans", XTRANS)):
        mosaic = np.take_along_axis(photo, site_colours(pattern, *photo.shape[:2])[..., None], 2)[..., 0]
        tags = [
            (33421, "H", 2, np.shape(pattern)),
            (33422, "B", np.size(pattern), np.ravel(pattern).tolist()),
            (50706, "B", 4, (1, 4, 0, 0)),
            (50714, "H", 1, _BLACK),
            (50717, "H", 1, _WHITE),
        ]
        tifffile.imwrite(
            folder / f"{name}.dng",
            to_counts[mosaic],
            photometric="cfa",
            tile=(256, 256),
            bitspersample=16,
            compression="jpeg",
            compressionargs={"lossless": True, "bitspersample": 16},
            extratags=[(*tag, True) for tag in tags],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=24)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:  # or this process's peak would count as each command's
            pool.submit(write_photos, folder, given.megapixels).result()
        for source, format in (
            ("photo.jpg", "tiff"),
            ("Bayer.dng", "dng"),
            ("X-Trans.dng", "dng"),
            ("Bayer.dng", "tiff"),
        ):
            words: Words = ["restore", folder / source, "-o", folder / f"result.{format}", "--overwrite"]
            measure(f"{source} to {format}", [[sys.executable, "-m", "grainless_app"]], words, given.runs)


if __name__ == "__main__":
    main()
