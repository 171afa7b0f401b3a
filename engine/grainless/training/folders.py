"""Reading a user's folders into training pictures, within a fixed amount of memory."""

from collections.abc import Sequence

import numpy as np

from grainless.core.errors import GrainlessError
from grainless.core.jobs import Job, Notify
from grainless.core.planes import Pixels
from grainless.scoring.folders import Item, read_item
from grainless.training.request import SMALLEST_PATCH

MEMORY = 600_000_000
_MOST_FILES = 1000
_PIECE = 256


def read_items(items: Sequence[Item], notify: Notify, memory: int = MEMORY) -> Job[list[list[Pixels]]]:
    """The pictures of each usable item, at full range. A pair's channels are stacked in one."""
    rng = np.random.default_rng(0)
    if len(items) > _MOST_FILES:
        notify(f"{_MOST_FILES} of the {len(items)} images are used, chosen at random.")
        items = [items[index] for index in sorted(rng.choice(len(items), _MOST_FILES, replace=False))]
    groups = []
    for count, item in enumerate(items, 1):
        try:
            pictures = read_item(item)
            if min(min(picture.shape[:2]) for picture in pictures) < SMALLEST_PATCH:
                raise GrainlessError(f"{item[0]} is under {SMALLEST_PATCH} pixels a side.")
        except GrainlessError as error:
            notify(f"{error} It is left out.")
        else:
            groups.append(_within(pictures, memory // len(items), rng))
        yield count / len(items)
    if not groups:
        raise GrainlessError("None of the images can be used.")
    return groups


def _within(pictures: list[Pixels], memory: int, rng: np.random.Generator) -> list[Pixels]:
    """`pictures`, or random pieces of them if they are larger than `memory`."""
    if sum(picture.nbytes for picture in pictures) <= memory:
        return pictures
    per_pixel = pictures[0][0, 0].nbytes
    side = min(_PIECE, int((memory / per_pixel) ** 0.5))
    pieces = [
        picture[top : top + side, left : left + side]
        for picture in pictures
        for top in range(0, max(1, picture.shape[0] - side + 1), side)
        for left in range(0, max(1, picture.shape[1] - side + 1), side)
    ]
    chosen = rng.permutation(len(pieces))[: memory // (side * side * per_pixel)]
    return [pieces[index].copy() for index in chosen]
