"""The questions that make a training `Request`."""

from itertools import chain, count

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from grainless.core.errors import GrainlessError
from grainless.core.settings import MAX_NOISE
from grainless.models.catalog import list_models, place_for
from grainless.training.request import DAMAGES, PATCH_STEP, SMALLEST_PATCH, UNTRAINED, Request, model_for
from grainless_app.window.inputs import Choice, FolderField
from grainless_app.window.widgets import combo, fill, having, label, row

_CASES = {
    "clean": (
        "Clean images",
        "Grainless damages them as you choose, and learns to undo it on pictures like yours.",
    ),
    "pairs": (
        "Noisy and clean pairs",
        "The best teacher. Pairs are matched by name, and must line up exactly.",
    ),
    "noisy": (
        "Noisy images only",
        "For noise that is independent between pixels, as in a microscope. Not for camera JPEGs.",
    ),
}
_DAMAGES = dict(
    zip(DAMAGES, ("Camera noise", "Gaussian noise", "JPEG compression", "Blur", "Shrinking"), strict=True)
)
_UNTRAINED = dict(
    zip(UNTRAINED, ("Nothing: the fast network", "Nothing: grey DnCNN", "Nothing: colour DnCNN"), strict=True)
)


class TrainingForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._case = "clean"
        self.case = Choice("What you have", {case: texts[0] for case, texts in _CASES.items()})
        self._hint = label(kind="hint", wraps=True)
        self.noisy, self.clean = FolderField("Folder of noisy images"), FolderField("Folder of clean images")
        self.damage, self.base = combo("Damage", _DAMAGES), combo("Start from", {})
        self.least = having(
            QSpinBox(), maximum=MAX_NOISE, value=int(Request.sigma[0]), accessibleName="Least noise"
        )
        self.most = having(
            QSpinBox(), maximum=MAX_NOISE, value=int(Request.sigma[1]), accessibleName="Most noise"
        )
        self.minutes = having(
            QDoubleSpinBox(), minimum=0.01, maximum=10_000, value=Request.minutes, suffix=" minutes"
        )
        self.name = QLineEdit()
        self.advanced = QCheckBox("Advanced")
        self.rate = having(
            QDoubleSpinBox(), decimals=5, maximum=1, singleStep=1e-4, specialValueText="Automatic"
        )
        self.patch = having(
            QSpinBox(), minimum=SMALLEST_PATCH, maximum=512, singleStep=PATCH_STEP, value=Request.patch
        )
        self.batch = having(QSpinBox(), minimum=1, maximum=1024, value=Request.batch)
        self._sigma = row(self.least, label("to"), self.most, None)

        self._form = QFormLayout(self, verticalSpacing=10)
        self._form.setContentsMargins(0, 0, 0, 0)
        for name, field in (
            ("I have", self.case),
            ("", self._hint),
            ("Noisy folder", self.noisy),
            ("Clean folder", self.clean),
            ("Damage", self.damage),
            ("Noise level", self._sigma),
            ("Start from", self.base),
            ("Train for", self.minutes),
            ("Name", self.name),
            ("", self.advanced),
            ("Learning rate", self.rate),
            ("Patch size", self.patch),
            ("Batch size", self.batch),
        ):
            self._form.addRow(name, field)
            field.setAccessibleName(field.accessibleName() or name)
        self.case.chosen.connect(self._choose_case)
        self.damage.activated.connect(lambda: self.refresh(model_for(self._damage())))
        self.advanced.toggled.connect(lambda: self.refresh())
        self._choose_case("clean")

    def request(self) -> Request:
        noisy = self.noisy.path if self._case != "clean" else None
        clean = self.clean.path if self._case != "noisy" else None
        for field, name in ((self.noisy, "noisy"), (self.clean, "clean")):
            if self._form.isRowVisible(field) and field.path is None:
                field.edit.setFocus()
                raise GrainlessError(f"Choose the folder of {name} images.")
        return Request(
            output=place_for(self.name.text().strip()),
            clean=clean and clean.absolute(),
            noisy=noisy and noisy.absolute(),
            base=self.base.currentData(),
            minutes=self.minutes.value(),
            damage=self._damage(),
            sigma=(self.least.value(), self.most.value()),
            learning_rate=self.rate.value() or None,
            patch=self.patch.value(),
            batch=self.batch.value(),
        )

    def refresh(self, base: str | None = None) -> None:
        """Show the rows that apply, and the models that there are."""
        entries = list_models()
        titles = {entry.name: entry.title for entry in entries if entry.can_be_tuned}
        fill(self.base, titles | _UNTRAINED, base or self.base.currentData())
        names = {entry.name for entry in entries}
        if not self.name.isModified():
            offers = chain(["my-model"], (f"my-model-{number}" for number in count(2)))
            self.name.setText(next(offer for offer in offers if offer not in names))
        self._hint.setText(_CASES[self._case][1])
        for field, applies in (
            (self.noisy, self._case != "clean"),
            (self.clean, self._case != "noisy"),
            (self.damage, self._case == "clean"),
            (self._sigma, self._damage() == "gaussian"),
            *((field, self.advanced.isChecked()) for field in (self.rate, self.patch, self.batch)),
        ):
            self._form.setRowVisible(field, applies)

    def _damage(self) -> str:
        return str(self.damage.currentData()) if self._case == "clean" else "camera"

    def _choose_case(self, case: str) -> None:
        self._case = case
        self.case.select(case)
        self.refresh(model_for(self._damage()))
