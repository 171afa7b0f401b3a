"""The open photos and their settings. Nothing else keeps either. Only the window's thread changes it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.models.catalog import list_models
from grainless.models.entry import Entry
from grainless_app.state.documents import Adjustments, Document
from grainless_app.state.strokes import StrokeMask

Changes = Mapping[Document, Adjustments]


class Shoot:
    def __init__(self, defaults: Settings) -> None:
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.selection: list[Document] = []
        self.defaults = defaults
        """For photos that have no settings of their own."""
        self.copied: Settings | None = None
        self.models: dict[str, Entry] = {}
        self._by_path: dict[Path, Document] = {}
        """Closed ones too, so that a photo opened again is the one that earlier changes refer to."""
        self.reload_models()

    def reload_models(self) -> None:
        self.models = {entry.name: entry for entry in list_models()}

    def settings_of(self, document: Document | None) -> Settings:
        """A model that has gone gives way to its step's default, for as long as it is gone."""
        settings = (document and document.adjustments.settings) or self.defaults
        for step in Step:
            model = settings[step].model
            if model is not None and model not in self.models and not Path(model).is_file():
                settings = settings.with_step(step, model=None)
        return settings

    def adjustments_of(self, document: Document) -> Adjustments:
        """With the settings filled in."""
        return Adjustments(self.settings_of(document), document.adjustments.masks)

    def marks_of(self, document: Document) -> list[str]:
        """A photo counts as exported for as long as it is as it was then."""
        marks = {
            "adjusted": document.is_adjusted,
            "exported": document.exported and document.exported == self.adjustments_of(document).digest,
            "failed": document.failure or document.export_failure,
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def settings(self) -> Settings:
        return self.settings_of(self.current)

    @property
    def chosen(self) -> list[Document]:
        """What a command acts on: the selection, or else the photo on screen."""
        return self.selection or ([self.current] if self.current else [])

    @property
    def paths(self) -> list[Path]:
        """Every file that is open, none of which may be written over."""
        return [path for each in self.documents for path in (each.path, each.reference_path) if path]

    def neighbour(self, by: int) -> Document | None:
        """The photo this many places from the current one, if there is one."""
        if self.current is None:
            return None
        index = self.documents.index(self.current) + by
        return self.documents[index] if 0 <= index < len(self.documents) else None

    def add(self, documents: Iterable[Document]) -> list[Document]:
        """Returns `documents` as they are in the shoot, where some may have been already."""
        added = [self._by_path.setdefault(each.path, each) if each.path else each for each in documents]
        self.documents = list(dict.fromkeys([*self.documents, *added]))
        return added

    def show(self, document: Document | None, selection: Sequence[Document] | None = None) -> None:
        self.current = document
        if selection is None:
            selection = [document] if document else []
        self.selection = list(selection)

    def close(self, documents: Iterable[Document]) -> dict[Document, int]:
        """Returns the places that they had."""
        closing = set(documents)
        places = {document: index for index, document in enumerate(self.documents) if document in closing}
        self.documents = [document for document in self.documents if document not in closing]
        self.selection = [document for document in self.selection if document not in closing]
        if self.current is not None and self.current in places:
            place = places[self.current]
            place -= sum(index < place for index in places.values())
            self.show(self.documents[min(place, len(self.documents) - 1)] if self.documents else None)
        return places

    def reopen(self, places: Mapping[Document, int]) -> None:
        present = set(self.documents)
        for document, index in places.items():
            if document not in present:
                self.documents.insert(index, document)
        self.show(next(iter(places), self.current))

    def adjust(self, changes: Changes) -> None:
        for document, adjustments in changes.items():
            document.adjustments = adjustments
        if self.current not in changes:  # undoing a change shows the photo that it was made to
            self.show(next((document for document in self.documents if document in changes), self.current))

    def with_settings(self, documents: Iterable[Document], settings: Settings) -> Changes:
        """Each keeps its masks, which belong to one photo."""
        own = None if settings == self.defaults else settings
        return {document: replace(document.adjustments, settings=own) for document in documents}

    def with_masks(self, steps: Iterable[Step], change: Callable[[Step], StrokeMask]) -> Changes:
        """The current photo, with the mask that `change` gives for each of `steps`."""
        if self.current is None:
            return {}
        masks = {**self.current.adjustments.masks, **{step: change(step) for step in steps}}
        painted = {step: masks[step] for step in Step if step in masks and not masks[step].is_blank}
        return {self.current: replace(self.current.adjustments, masks=painted)}

    def mask(self, step: Step) -> StrokeMask:
        return self.current.adjustments.masks.get(step, StrokeMask()) if self.current else StrokeMask()
