"""From what the user pointed at to the photos in it. Call it off the window's thread."""

import re
from collections.abc import Sequence
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.core.jobs import Notify
from grainless.files.folders import search_folder
from grainless.files.paths import is_folder, real_path
from grainless_app.state import store
from grainless_app.state.documents import Document


def documents_among(paths: Sequence[Path], notify: Notify) -> list[Document]:
    """Each with the adjustments that were remembered for it."""
    files, remarks = [], []
    for path in paths:
        if is_folder(path):
            found = search_folder(path)
            files += sorted(found.photos, key=_natural_order)
            remarks += found.remarks
        else:
            files.append(path)
    if not files:
        raise GrainlessError(" ".join([f"There are no photos in {', '.join(map(str, paths))}.", *remarks]))
    documents = [Document(file.name, real_path(file.parent) / file.name) for file in files]
    try:
        store.recall(documents)
    except GrainlessError as error:
        remarks.append(str(error))
    for remark in remarks:
        notify(remark)
    return documents


def _natural_order(path: Path) -> list[str]:
    """Letter case does not count, and 2 comes before 10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts]
