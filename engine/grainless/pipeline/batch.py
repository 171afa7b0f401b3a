"""Restoring photos from file to file."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from grainless.backends.threads import Item, Result, core_count, in_parallel
from grainless.core.errors import GrainlessError, about
from grainless.core.export import ExportOptions
from grainless.core.jobs import Job, Notify, as_part, finish
from grainless.core.masks import Masks
from grainless.core.settings import Settings
from grainless.files.fitting import deepened
from grainless.files.formats import format_named_by
from grainless.files.opening import open_photo
from grainless.files.originals import Originals
from grainless.files.paths import status_of
from grainless.files.photo import Page, Photo
from grainless.files.raw.developing import finished, unapplied
from grainless.files.saving import save_photo
from grainless.files.targets import Pair, check_target
from grainless.pipeline.restoration import Restoration, Restored

_SMALL_FILE = 500_000  # bytes
_SMALL_RESULT = 1 << 20  # pixels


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
    read_ahead: list[Photo] = field(default_factory=list)
    """In place of `photo`. It is taken out in its turn, and so not held while its result is written."""


@dataclass(frozen=True)
class Outcome:
    pair: Pair
    error: str | None = None
    """Why nothing was written."""
    loss: str | None = None
    """What the written file lacks."""
    description: str = ""


Events = Generator[float | Outcome, None, None]


def restore_files(
    work: Sequence[Order],
    notify: Notify,
    export: ExportOptions | None = None,
    *,
    overwrite: bool = False,
    originals: Iterable[Path] = (),
) -> Events:
    """Yield the part done, and each file's outcome. A bad file does not stop the rest.

    Neither a source nor one of `originals` is written over.
    """
    guarded = Originals([*originals, *(order.pair.source for order in work)])
    batch, done = _Batch(notify, export or ExportOptions(), overwrite, guarded), 0
    for are_small, group in groupby(work, _is_small_file):
        orders = list(group)
        events = (
            batch.side_by_side(orders)
            if are_small and len(orders) >= core_count() > 1
            else batch.in_turn(orders)
        )
        with closing(events):
            for event in events:
                yield event if isinstance(event, Outcome) else (done + event * len(orders)) / len(work)
        done += len(orders)


@dataclass(frozen=True)
class _Batch:
    notify: Notify
    export: ExportOptions
    overwrite: bool
    originals: Originals

    def in_turn(self, orders: Sequence[Order]) -> Events:
        """While one photo is restored on every core, the next is read and the last is written."""
        writing: list[Future[Outcome]] = []

        def written() -> Iterator[Outcome]:
            while writing:
                yield writing.pop().result()

        with ThreadPoolExecutor(2, "grainless-files") as pool:
            reading = [pool.submit(self._read, order) for order in orders[:1]]
            for index, order in enumerate(orders):
                reading += [pool.submit(self._read, following) for following in orders[index + 1 : index + 2]]
                try:
                    job = self._restore(reading.pop(0).result(), order)
                    photo = yield from as_part(job, index, len(orders))
                except GrainlessError as error:
                    yield from written()
                    yield Outcome(order.pair, error=str(error))
                else:
                    yield from written()
                    writing.append(pool.submit(self._write, photo, order))
                    del photo
            yield from written()

    def side_by_side(self, orders: Sequence[Order]) -> Events:
        """A photo to each core, since a small one has too few tiles to share out. Large ones come last."""

        def whole(order: Order) -> Outcome | Order:
            try:
                photo = self._read(order)
                if sum(page.picture.area.area for page in photo.pages) > _most_pixels_for_one_core(order):
                    return order
                return self._write(finish(self._restore(photo, order)), order)
            except GrainlessError as error:
                return Outcome(order.pair, error=str(error))

        large: list[Order] = []
        with closing(_in_order(whole, orders)) as results:
            for count, result in enumerate(results, 1):
                if isinstance(result, Order):
                    large.append(result)
                else:
                    yield result
                yield (count - len(large)) / len(orders)
        with closing(self.in_turn(large)) as events:
            for event in events:
                yield event if isinstance(event, Outcome) else 1 - (1 - event) * len(large) / len(orders)

    def _read(self, order: Order) -> Photo:
        format = check_target(order.pair.target, self.originals, self.overwrite)
        photo = order.read_ahead.pop() if order.read_ahead else order.photo
        photo = photo or open_photo(order.pair.source, order.settings.enlargement)
        with about(order.pair.source):
            return replace(photo, pages=tuple(deepened(page, format, self.export) for page in photo.pages))

    def _restore(self, photo: Photo, order: Order) -> Job[Photo]:
        develop = format_named_by(order.pair.target) != "dng"

        def restore(page: Page) -> Job[Page]:
            restoration = Restoration(
                page.picture, order.settings, self.notify, order.masks, order.earlier, develop
            )
            return _restored_page(page, (yield from restoration.run()))

        pages, count = [], len(photo.pages)
        are_small = all(page.picture.area.area <= _most_pixels_for_one_core(order) for page in photo.pages)
        with about(order.pair.source):
            if are_small and count >= core_count() > 1:
                with closing(_in_order(lambda page: finish(restore(page)), photo.pages)) as results:
                    for page in results:
                        pages.append(page)
                        yield len(pages) / count
            else:
                for index, page in enumerate(photo.pages):
                    pages.append((yield from as_part(restore(page), index, count)))
        skipped = unapplied(photo.pages[0].picture.sensor) if develop else ()
        return replace(photo, pages=tuple(pages), unread=photo.unread + skipped)

    def _write(self, photo: Photo, order: Order) -> Outcome:
        pair = order.pair
        try:
            loss = save_photo(
                photo, pair.target, self.export, overwrite=self.overwrite, originals=self.originals
            )
        except GrainlessError as error:
            return Outcome(pair, error=str(error))
        return Outcome(pair, loss=loss, description=photo.pages[0].description)


def _is_small_file(order: Order) -> bool:
    status = status_of(order.pair.source)
    return status is not None and status.st_size <= _SMALL_FILE and _most_pixels_for_one_core(order) > 0


def _most_pixels_for_one_core(order: Order) -> int:
    """There it cannot be cancelled, so it must take about a second at most. A chosen model may be slow."""
    settings = order.settings
    return 0 if any(step.model for step in settings.steps) else _SMALL_RESULT // settings.enlargement**2


def _in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result, None, None]:
    """`work` on a core of its own for each of `items`."""
    early: dict[int, Result] = {}
    following = 0
    numbered = in_parallel(lambda number: (number, work(items[number])), range(len(items)), core_count())
    with closing(numbered):
        for number, result in numbered:
            early[number] = result
            while following in early:
                yield early.pop(following)
                following += 1


def _restored_page(page: Page, restored: Restored) -> Page:
    result = replace(page.with_picture(restored.picture), description=restored.description)
    return finished(result, page.picture.sensor)
