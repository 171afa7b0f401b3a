"""Setting pictures aside, to score a run on what it has not learned from."""

from grainless.core.errors import GrainlessError
from grainless.core.planes import Pixels
from grainless.training.request import SMALLEST_PATCH


def hold_back(groups: list[list[Pixels]], every: int = 8) -> tuple[list[Pixels], list[Pixels]]:
    """Pictures to train on, and others to score on: whole images, or with few, a strip of each."""
    if len(groups) >= every:
        kept = [picture for index, group in enumerate(groups) if index % every for picture in group]
        return kept, [picture for group in groups[::every] for picture in group]
    kept, held = [], []
    for picture in (picture for group in groups for picture in group):
        picture = picture if picture.shape[0] >= picture.shape[1] else picture.swapaxes(0, 1)
        strip = max(len(picture) // every, min(96, len(picture) // 3), SMALLEST_PATCH)
        if len(picture) >= 2 * strip:
            held.append(picture[-strip:])
            picture = picture[:-strip]
        kept.append(picture)
    if not held:
        raise GrainlessError(
            f"The images are too small. Give one that is at least {2 * SMALLEST_PATCH} pixels long."
        )
    return kept, held
