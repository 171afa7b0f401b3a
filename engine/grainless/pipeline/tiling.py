"""Carrying tiles through the stages.

Each stage has a grid of its own, and a tile is made once the tiles that it reads exist. So no margin is
worked on twice for the sake of a later stage, and an export holds only a band of each stage's tiles.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from grainless.backends.fast import buffers
from grainless.backends.threads import core_count
from grainless.core.jobs import Job
from grainless.core.planes import Pixels
from grainless.core.tiles import Rect, split
from grainless.pipeline.changes import Change
from grainless.pipeline.layers import Stack
from grainless.pipeline.schedule import work_through

_COPIED_TILE = 1024


class _Piece(NamedTuple):
    layer: int
    """One past the last layer stands for the result."""
    tile: Rect


def fill_tiles(stack: Stack, in_view: Callable[[], Rect]) -> Job[None]:
    """Make every missing tile, and keep it in its layer."""
    missing = [
        _Piece(index, tile)
        for index, layer in enumerate(stack.layers)
        for tile in layer.stage.grid.tiles
        if tile not in layer.changes.done
    ]

    def by_urgency() -> Iterator[_Piece]:
        waiting = list(missing)
        while waiting:
            piece = min(waiting, key=partial(_urgency, stack, in_view()))
            waiting.remove(piece)
            yield piece

    is_missing = set(missing).__contains__
    needs = cache(lambda piece: list(filter(is_missing, _needs(stack, piece))))
    with closing(_work(stack, by_urgency(), needs, partial(_make, stack))) as pieces:
        for count, _ in enumerate(pieces, 1):
            yield count / len(missing)


def export_tiles(stack: Stack) -> Job[Pixels]:
    """The whole result. The layers of `stack` are left as they are."""
    stack = replace(
        stack, layers=tuple(replace(layer, changes=layer.changes.copy()) for layer in stack.layers)
    )
    area, like = stack.original.area.enlarged(stack.enlargement), stack.result.pixels
    pixels = np.empty((area.height, area.width, like.shape[2]), like.dtype)
    tiles = stack.layers[-1].stage.grid.tiles if stack.layers else split(area, _COPIED_TILE)
    if area.width > area.height:  # so that the band lies across the short side
        tiles = sorted(tiles, key=lambda tile: (tile.left, tile.top))
    wanted = [_Piece(len(stack.layers), tile) for tile in tiles]

    reads: dict[_Piece, list[_Piece]] = {}
    needs: dict[_Piece, list[_Piece]] = {}
    waiting = list(wanted)
    while waiting:
        if (piece := waiting.pop()) not in reads:
            reads[piece] = _needs(stack, piece)
            needs[piece] = [
                read for read in reads[piece] if read.tile not in stack.layers[read.layer].changes.done
            ]
            waiting += needs[piece]
    readers = Counter(read for pieces in reads.values() for read in pieces)

    def make(piece: _Piece) -> None:
        if piece.layer < len(stack.layers):
            _make(stack, piece)
        else:
            pixels[piece.tile.slices] = stack.render(piece.tile, 1, {})

    with closing(_work(stack, wanted, needs.__getitem__, make)) as pieces:
        for count, piece in enumerate(pieces, 1):
            for read in reads[piece]:
                readers[read] -= 1
                if not readers[read]:
                    del stack.layers[read.layer].changes.done[read.tile]
            yield count / len(reads)
    return pixels


def _work(
    stack: Stack,
    wanted: Iterable[_Piece],
    needs: Callable[[_Piece], list[_Piece]],
    make: Callable[[_Piece], None],
) -> Generator[_Piece, None, None]:
    threads = max((layer.stage.threads for layer in stack.layers), default=core_count())
    try:
        yield from work_through(wanted, needs, make, threads)
    finally:
        buffers.release()


def _needs(stack: Stack, piece: _Piece) -> list[_Piece]:
    """The tiles of earlier layers that `piece` reads."""
    if piece.layer == len(stack.layers):
        return [_Piece(stack.layers.index(layer), tile) for layer, tile in stack.under(piece.tile)]
    read = stack.layers[piece.layer].stage.reads(piece.tile)
    return [
        _Piece(index, tile)
        for index, layer in enumerate(stack.layers[: piece.layer])
        for tile in layer.stage.grid.overlapping(read)
    ]


def _make(stack: Stack, piece: _Piece) -> None:
    layer = stack.layers[piece.layer]
    stage, stale = layer.stage, layer.changes.stale.get(piece.tile)
    read = stage.reads(piece.tile)
    pixels = stack.input_of(piece.layer, read)
    # A brush stroke makes all of an upscaler's tiles stale, but changes what only a few of them read.
    checksum = zlib.crc32(np.ascontiguousarray(pixels).data) if stage.step.enlarges else None
    if stale and checksum is not None and stale.checksum == checksum:
        layer.changes.add(stale)
    else:
        residual = stage.residual(pixels, read, piece.tile)
        layer.changes.add(Change(piece.tile, residual, stage.picture.is_shallow, checksum))


def _urgency(stack: Stack, view: Rect, piece: _Piece) -> tuple[bool, int]:
    """Lowest for the piece to make next: one in `view`, and then the nearest to its centre."""
    place = piece.tile.shrunk(stack.layers[piece.layer].stage.scale)
    down = place.top + place.bottom - view.top - view.bottom
    across = place.left + place.right - view.left - view.right
    return not (place & view).area, down**2 + across**2
