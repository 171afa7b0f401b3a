"""Finding and reading the clean images, or the pairs, that a model is scored or trained on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify
from grainless.core.picture import Picture
from grainless.core.planes import Pixels, luma, to_planes
from grainless.files.folders import photos_in
from grainless.files.opening import open_photo

_ENDING = re.compile(
    r"[-_. ](noisy|noise|real|input|lq|low|dirty|gt|clean|mean|ref|reference|target|hq|high)$"
)

Item = tuple[Path, ...]
"""One file, or a noisy one and its clean one."""


def files_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise GrainlessError(f"{folder} is not a folder.")
    if not (files := photos_in(folder)):
        raise GrainlessError(f"There are no images in {folder}.")
    return files


def match_pairs(noisy: Path, clean: Path, notify: Notify) -> list[Item]:
    """By name, then by name less an ending such as _noisy or _gt. Extensions do not count."""
    if noisy.resolve() == clean.resolve():
        raise GrainlessError("The noisy and the clean images must be in different folders.")
    left = {noisy: files_in(noisy), clean: files_in(clean)}
    pairs: list[Item] = []
    for shorten in (str, lambda name: _ENDING.sub("", name)):
        named: dict[str, dict[Path, list[Path]]] = defaultdict(lambda: {noisy: [], clean: []})
        for folder, files in left.items():
            for file in files:
                name = file.relative_to(folder).with_suffix("").as_posix().casefold()
                named[shorten(name)][folder].append(file)
        pairs += [
            (n, group[clean][0]) for group in named.values() if len(group[clean]) == 1 for n in group[noisy]
        ]
        used = {file for pair in pairs for file in pair}
        left = {folder: [file for file in files if file not in used] for folder, files in left.items()}
    for file in (*left[noisy], *left[clean]):
        notify(f"{file} has no partner, and is left out.")
    if not pairs:
        raise GrainlessError(f"No image in {noisy} has the name of one in {clean}.")
    return sorted(pairs)


def read_item(item: Item) -> list[Pixels]:
    """One picture for each page."""
    photos = [[page.picture for page in open_photo(path).pages] for path in item]
    if len({tuple(picture.pixels.shape[:2] for picture in pages) for pages in photos}) > 1:
        raise GrainlessError(f"{item[0]} and {item[1]} differ in size.")
    pictures = [_stacked(versions) for versions in zip(*photos, strict=True)]
    if len(item) == 2 and (shift := _shift(pictures[0])) != (0, 0):
        raise GrainlessError(
            f"{item[0]} is shifted from {item[1]}, by {shift[1]} pixels across and {shift[0]} down."
        )
    return pictures


def _stacked(versions: Sequence[Picture]) -> Pixels:
    colours = min(3, max(picture.colours for picture in versions))
    first = versions[0]
    if all(v.pixels.dtype == np.uint8 and (v.black, v.span) == (0, 255) for v in versions):
        parts = [picture.pixels[..., : min(3, picture.colours)] for picture in versions]
    else:
        # Noise can push one of a pair over a power of two, but both are on the same scale.
        alike = all(picture.pixels.dtype == first.pixels.dtype for picture in versions)
        scaled = [replace(v, white=first.white, black=first.black) if alike else v for v in versions]
        parts = [picture.light(picture.pixels)[:3].transpose(1, 2, 0) for picture in scaled]
    return np.concatenate([np.broadcast_to(part, (*part.shape[:2], colours)) for part in parts], 2)


def _shift(pair: Pixels) -> tuple[int, int]:
    """Rows and columns from the clean picture to the noisy one, by correlating their edges."""
    top, left = (max(0, side // 2 - 256) for side in pair.shape[:2])
    noisy, clean = (
        luma(half)[0] for half in np.split(to_planes(pair[top : top + 512, left : left + 512]), 2)
    )
    match = np.zeros(noisy.shape)
    for axis in (0, 1):
        first, second = (np.fft.rfft2(np.gradient(plane, axis=axis)) for plane in (noisy, clean))
        match += np.fft.irfft2(first * second.conj(), noisy.shape)
    # A smooth picture matches about as well anywhere, so only a clear winner counts.
    if match.max() <= max(1.05 * match[0, 0], 6 * match.std()):
        return 0, 0
    peak = np.array(np.unravel_index(match.argmax(), match.shape))
    down, across = ((peak + np.array(match.shape) // 2) % match.shape - np.array(match.shape) // 2).tolist()
    return down, across
