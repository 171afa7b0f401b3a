"""Restoring photos from file to file."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from grainless.core.errors import GrainlessError, about
from grainless.core.export import ExportOptions
from grainless.core.jobs import Job, Notify, as_part
from grainless.core.masks import Masks
from grainless.core.settings import Settings
from grainless.files.fitting import deepened
from grainless.files.formats import format_named_by
from grainless.files.opening import open_photo
from grainless.files.originals import Originals
from grainless.files.photo import Page, Photo
from grainless.files.raw.developing import finished, unapplied
from grainless.files.saving import save_photo
from grainless.files.targets import Pair, check_target
from grainless.pipeline.restoration import Restoration, Restored


@dataclass(frozen=True)
class Order:
    """One photo to restore."""

    pair: Pair
    settings: Settings
    masks: Masks = field(default_factory=dict)
    photo: Photo | None = None
    """The photo, if it is open already or has no file."""
    earlier: Restoration | None = None
    """One of a page of `photo`, whose tiles need not be made again."""


@dataclass(frozen=True)
class Outcome:
    pair: Pair
    error: str | None = None
    """Why nothing was written."""
    loss: str | None = None
    """What the written file lacks."""
    description: str = ""


def restore_files(
    work: Sequence[Order],
    notify: Notify,
    export: ExportOptions | None = None,
    *,
    overwrite: bool = False,
    originals: Iterable[Path] = (),
) -> Generator[float | Outcome, None, None]:
    """Yield the part done, and each file's outcome in turn. A bad file does not stop the rest.

    Neither a source nor one of `originals` is written over. While one photo is restored, the next is read
    and the last is written.
    """
    options = export or ExportOptions()
    guarded = Originals([*originals, *(order.pair.source for order in work)])

    def read(order: Order) -> Photo:
        format = check_target(order.pair.target, guarded, overwrite)
        photo = order.photo or open_photo(order.pair.source, order.settings.enlargement)
        with about(order.pair.source):
            return replace(photo, pages=tuple(deepened(page, format, options) for page in photo.pages))

    def write(pair: Pair, photo: Photo) -> Outcome:
        try:
            loss = save_photo(photo, pair.target, options, overwrite=overwrite, originals=guarded)
        except GrainlessError as error:
            return Outcome(pair, error=str(error))
        return Outcome(pair, loss=loss, description=photo.pages[0].description)

    writing: list[Future[Outcome]] = []

    def written() -> Iterator[Outcome]:
        while writing:
            yield writing.pop().result()

    with ThreadPoolExecutor(2, "grainless-files") as pool:
        reading = [pool.submit(read, order) for order in work[:1]]
        for index, order in enumerate(work):
            reading += [pool.submit(read, following) for following in work[index + 1 : index + 2]]
            try:
                photo = reading.pop(0).result()
                with about(order.pair.source):
                    photo = yield from as_part(_restore_photo(photo, order, notify), index, len(work))
            except GrainlessError as error:
                yield from written()
                yield Outcome(order.pair, error=str(error))
            else:
                yield from written()
                writing.append(pool.submit(write, order.pair, photo))
                del photo
        yield from written()


def _restore_photo(photo: Photo, order: Order, notify: Notify) -> Job[Photo]:
    pages, develop = [], format_named_by(order.pair.target) != "dng"
    for index, page in enumerate(photo.pages):
        job = Restoration(page.picture, order.settings, notify, order.masks, order.earlier, develop).run()
        pages.append(_restored_page(page, (yield from as_part(job, index, len(photo.pages)))))
    skipped = unapplied(photo.pages[0].picture.sensor) if develop else ()
    return replace(photo, pages=tuple(pages), unread=photo.unread + skipped)


def _restored_page(page: Page, restored: Restored) -> Page:
    result = replace(page.with_picture(restored.picture), description=restored.description)
    return finished(result, page.picture.sensor)
