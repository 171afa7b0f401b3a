"""Each photo's adjustments, kept in one SQLite file in the user's folder and never beside the photo.

These read files, so call them off the window's thread.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from grainless.core.errors import GrainlessError
from grainless.files.paths import reachable, real_path, status_of
from grainless.models.catalog import user_folder
from grainless_app.state.documents import Adjustments, Document

FORMAT = 1
_SAMPLED_BYTES = 1 << 16
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS photos (
    path BLOB PRIMARY KEY, size INTEGER, head TEXT, tail TEXT, adjustments TEXT, exported TEXT);
CREATE INDEX IF NOT EXISTS by_size ON photos (size);
PRAGMA user_version = {FORMAT};
"""


class Fingerprint(NamedTuple):
    size: int
    head: str
    tail: str

    @classmethod
    def of(cls, path: Path) -> "Fingerprint":
        size = reachable(path).stat().st_size
        with reachable(path).open("rb") as file:
            head = file.read(_SAMPLED_BYTES)
            file.seek(max(0, size - _SAMPLED_BYTES))
            return cls(size, hashlib.sha256(head).hexdigest(), hashlib.sha256(file.read()).hexdigest())


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = user_folder() / "adjustments.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            (format,) = database.execute("PRAGMA user_version").fetchone()
            if format > FORMAT:
                raise GrainlessError(f"Adjustments are not being kept: {path} is from a later Grainless.")
            if format == 0:
                database.executescript(_SCHEMA)
            yield database
    except (sqlite3.Error, OSError) as error:
        raise GrainlessError(f"Adjustments are not being kept: {path} cannot be used ({error}).") from error


def _key(path: Path) -> bytes:
    return os.fsencode(os.path.normcase(real_path(path)))


def remember(documents: Iterable[Document]) -> None:
    with _database() as database:
        for document in documents:
            if path := document.own_path:
                with suppress(OSError):  # the photo has gone since it was opened
                    record = json.dumps(document.adjustments.as_record())
                    row = (_key(path), *Fingerprint.of(path), record, document.exported)
                    database.execute("REPLACE INTO photos VALUES (?, ?, ?, ?, ?, ?)", row)


def recall(documents: Sequence[Document]) -> None:
    """Give each of `documents` what was remembered for its photo."""
    with _database() as database:
        for document in documents:
            # An unreadable photo is reported when it is shown, and a damaged record is as good as none.
            with suppress(OSError, ValueError, TypeError, KeyError):
                if document.own_path and (found := _find(database, document.own_path)):
                    document.adjustments = Adjustments.from_record(json.loads(found[0]))
                    document.exported = found[1]


def _find(database: sqlite3.Connection, path: Path) -> tuple[str, str] | None:
    """A photo is known again after it is moved or its metadata is edited, but another of its name is not."""
    key, size = _key(path), reachable(path).stat().st_size
    columns = "SELECT head, tail, adjustments, exported"
    row = database.execute(f"{columns} FROM photos WHERE path = ?", (key,)).fetchone()
    if not (row or database.execute("SELECT 1 FROM photos WHERE size = ?", (size,)).fetchone()):
        return None
    fingerprint = Fingerprint.of(path)
    if row and (row[0] == fingerprint.head or row[1] == fingerprint.tail):
        return row[2], row[3]
    same = f"{columns}, path FROM photos WHERE size = ? AND head = ? AND tail = ? ORDER BY rowid DESC"
    for _, _, adjustments, exported, earlier in database.execute(same, fingerprint):
        if status_of(Path(os.fsdecode(earlier))) is None:
            return adjustments, exported
    return None
