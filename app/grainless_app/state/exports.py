"""Photos out of the window, through the same batch as the command's."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grainless.core.export import ExportOptions
from grainless.core.jobs import Job, Notify
from grainless.core.planes import Pixels
from grainless.core.settings import Settings
from grainless.files.originals import Originals, folded
from grainless.files.paths import real_path, status_of
from grainless.files.photo import Photo
from grainless.files.records import is_result_of
from grainless.files.targets import Pair, plan_targets
from grainless_app.state.display import for_display
from grainless_app.state.documents import Adjustments, Document
from grainless_app.state.previews import Preview
from grainless_app.state.shoot import Shoot
from grainless_app.state.waiting import long_wait

if TYPE_CHECKING:
    from grainless.pipeline.restoration import Restoration

EARLIER_RESULTS = {"keep": "Keep both", "replace": "Replace", "skip": "Skip"}
"""What can be done where a photo's earlier result has the name that its new one wants."""


@dataclass(frozen=True)
class Item:
    document: Document
    adjustments: Adjustments
    """As they were when the export began, with the settings filled in."""
    photo: Photo | None
    """If it is in memory."""
    restoration: Restoration | None
    """The one in the view, whose tiles need not be made again."""

    @property
    def settings(self) -> Settings:
        assert self.adjustments.settings
        return self.adjustments.settings


class Report(NamedTuple):
    item: Item
    target: Path
    failure: str = ""
    """Why nothing was written."""
    loss: str = ""
    is_skipped: bool = False


def item_for(shoot: Shoot, document: Document, shown: Preview | None) -> Item:
    photo, restoration = document.photo, None
    if shown and shown.document is document and shown.photo:
        photo, restoration = shown.photo, shown.result.restoration if shown.result else None
    return Item(document, shoot.adjustments_of(document), photo, restoration)


def source_of(document: Document, index: int = 0) -> Path:
    """Each `index` gives a picture with no file a path of its own, for its result to be named after."""
    return document.path or Path(str(index), f"{document.name}.png")


def home_of(documents: Sequence[Document], current: Document | None) -> Path | None:
    """The folder that photos come from: the highest of theirs that the current one is in or under."""
    paths = [path for document in documents if (path := document.own_path)]
    if not paths:
        return None
    anchor = current.own_path if current and current.own_path in paths else paths[0]
    assert anchor
    return min({path.parent for path in paths} & set(anchor.parents), key=lambda folder: len(folder.parts))


def export_wait(shoot: Shoot, documents: Sequence[Document], shown: Preview | None) -> str:
    """A sentence on how long a slow model will take, going by the photo on screen. Else nothing."""
    if not (shown and shown.result):
        return ""

    def models(settings: Settings) -> list[object]:
        return [settings[step].model for step in settings.possible_steps]

    own = models(shown.result.restoration.settings)
    others = [document for document in documents if document is not shown.document]
    alike = sum(models(shoot.settings_of(document)) == own for document in others)
    if len(others) < len(documents) and not shown.result.restoration.is_complete:
        alike += 1
    wait = long_wait(alike * shown.result.seconds)
    return wait and f"This will take {wait}."


def export(
    items: Sequence[Item],
    folder: Path | None,
    options: ExportOptions,
    earlier: str,
    open_photos: Sequence[Path],
    notify: Notify,
) -> Generator[float | Report, None, None]:
    """Yields the part done, and a report on each item. With no `folder`, results go beside their originals.

    `earlier` is a key of `EARLIER_RESULTS`. Any other file stays, and the result's name gets a number.
    """
    from grainless.pipeline.plan import needs_development

    by_source = {source_of(item.document, index): item for index, item in enumerate(items)}
    output = None if folder is None else f"{folder}/"
    planned = plan_targets(
        list(by_source), output, options, notify, lambda source: needs_development(by_source[source].settings)
    )
    originals, taken = Originals(open_photos), {folded(pair.target) for pair in planned}
    work: dict[Pair, Item] = {}
    for pair in planned:
        yield 0.0
        for target in _names_for(pair.target, taken):
            is_free = status_of(real_path(target)) is None
            if is_free or (
                earlier != "keep" and target not in originals and is_result_of(target, pair.source)
            ):
                break
        taken.add(folded(target))
        if is_free or earlier == "replace":
            work[Pair(pair.source, target)] = by_source[pair.source]
        else:
            yield Report(by_source[pair.source], target, is_skipped=True)
    yield from save(work, options, earlier == "replace", open_photos, notify)


def save(
    work: Mapping[Pair, Item],
    options: ExportOptions,
    overwrite: bool,
    open_photos: Sequence[Path],
    notify: Notify,
) -> Generator[float | Report, None, None]:
    """As `export`, to targets that are settled."""
    from grainless.pipeline.batch import Order, Outcome, restore_files

    orders = [
        Order(pair, item.settings, item.adjustments.masks, item.photo, item.restoration)
        for pair, item in work.items()
    ]
    with closing(
        restore_files(orders, notify, options, overwrite=overwrite, originals=open_photos)
    ) as events:
        for event in events:
            if isinstance(event, Outcome):
                yield Report(work[event.pair], event.pair.target, event.error or "", event.loss or "")
            else:
                yield event


def page_in_srgb(item: Item, index: int, notify: Notify) -> Job[Pixels]:
    """One page of the result, in 8 bits."""
    from grainless.files.raw.developing import finished
    from grainless.pipeline.restoration import Restoration

    assert item.photo
    page = item.photo.pages[index]
    restoration = Restoration(page.picture, item.settings, notify, item.adjustments.masks, item.restoration)
    picture = (yield from restoration.run()).picture
    page = finished(page.with_picture(picture), page.picture.sensor)
    return for_display(page, page.as_stored(page.picture.pixels))


def _names_for(wanted: Path, taken: set[str]) -> Iterator[Path]:
    yield wanted
    for number in count(2):
        if folded(numbered := wanted.with_stem(f"{wanted.stem}-{number}")) not in taken:
            yield numbered
