"""Changes to the shoot, as commands for Qt's undo stack."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QUndoCommand

from grainless.core.settings import Settings
from grainless_app.state.documents import Document
from grainless_app.state.shoot import Changes, Shoot


class Adjust(QUndoCommand):
    """Commands of one `gesture`, such as a drag of a slider, merge into one."""

    def __init__(
        self, text: str, after: Changes, gesture: object | None, apply: Callable[[Changes], None]
    ) -> None:
        super().__init__(text)
        self._before = {document: document.adjustments for document in after}
        self._after, self._gesture, self._apply = after, gesture, apply

    def id(self) -> int:
        return -1 if self._gesture is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, Adjust)
        if other._gesture is not self._gesture or other._after.keys() != self._after.keys():
            return False
        self._after = other._after
        self.setObsolete(self._after == self._before)
        return True

    def redo(self) -> None:
        self._apply(self._after)

    def undo(self) -> None:
        self._apply(self._before)


class SetDefaults(QUndoCommand):
    def __init__(self, before: Settings, after: Settings, apply: Callable[[Settings], None]) -> None:
        super().__init__("Set the Default")
        self._before, self._after, self._apply = before, after, apply

    def redo(self) -> None:
        self._apply(self._after)

    def undo(self) -> None:
        self._apply(self._before)


class Close(QUndoCommand):
    def __init__(self, shoot: Shoot, documents: Sequence[Document], announce: Callable[[], None]) -> None:
        super().__init__("Close Photo" if len(documents) == 1 else "Close Photos")
        self._shoot, self._documents, self._announce = shoot, list(documents), announce
        self._places: dict[Document, int] = {}

    def redo(self) -> None:
        self._places = self._shoot.close(self._documents)
        self._announce()

    def undo(self) -> None:
        self._shoot.reopen(self._places)
        self._announce()
