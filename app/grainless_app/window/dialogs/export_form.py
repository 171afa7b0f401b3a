"""The questions of an export: which photos, as what, and where to."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from grainless.core.errors import GrainlessError
from grainless.core.export import BITS, ExportOptions
from grainless.files.formats import FORMATS
from grainless.files.targets import SUFFIX_BESIDE
from grainless_app.state.documents import Document
from grainless_app.state.exports import EARLIER_RESULTS, home_of
from grainless_app.window.inputs import Choice, FolderField
from grainless_app.window.session import Session
from grainless_app.window.widgets import combo, having, row

_USUAL_QUALITY = 90
_USUAL_SIDE = 2048


class ExportForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._shoot, self._preferences = session.shoot, session.preferences
        self._home: Path | None = None
        self.scope = Choice("Photos", {"current": "This photo", "selected": "Selected", "all": "All"})
        labels = {name: format.label for name, format in FORMATS.items()}
        self.format = combo("Format", {None: "As each original (RAW as DNG)", **labels})
        self.quality = having(QSpinBox(), minimum=1, maximum=100, accessibleName="Quality")
        self.automatic = having(QCheckBox("Automatic"), accessibleName="Automatic quality")
        self._quality = row(self.automatic, self.quality, None)
        self.bits = combo("Bit depth", {None: "As each original", **{bits: f"{bits} bits" for bits in BITS}})
        self.shrinks = QCheckBox("Longest side at most")
        self.side = having(QSpinBox(), minimum=1, maximum=99_999, singleStep=100, suffix=" pixels")
        self.side.setAccessibleName("Longest side")
        self.place = Choice("Save", {"folder": "In a folder", "beside": "Beside each original"})
        self.folder, self.suffix = FolderField("Folder to export to"), QLineEdit()
        self.earlier = Choice("If exported before", EARLIER_RESULTS)
        self.earlier.setToolTip("Only a photo's own earlier result is ever replaced.")
        self.no_location = QCheckBox("Leave out the location")
        self._form = QFormLayout(self, verticalSpacing=10, horizontalSpacing=14)
        self._form.setContentsMargins(0, 0, 0, 0)
        for name, field in (
            ("Photos", self.scope),
            ("Format", self.format),
            ("Quality", self._quality),
            ("Bit depth", self.bits),
            ("Size", row(self.shrinks, self.side, None)),
            ("Save", self.place),
            ("Folder", self.folder),
            ("Add to names", self.suffix),
            ("If exported before", self.earlier),
            ("Privacy", self.no_location),
        ):
            self._form.addRow(name, field)
            self._form.labelForField(field).setMinimumHeight(field.sizeHint().height())
            if field is not self.no_location:
                field.setAccessibleName(field.accessibleName() or name)
        for signal in (
            self.format.activated,
            self.place.chosen,
            self.scope.chosen,
            self.shrinks.toggled,
            self.automatic.toggled,
        ):
            signal.connect(self._show_what_applies)
        self.no_location.clicked.connect(
            lambda leaves: setattr(self._preferences, "keep_location", not leaves)
        )

    @property
    def documents(self) -> list[Document]:
        shoot = self._shoot
        if self.scope.value == "current":
            return [shoot.current] if shoot.current else []
        return shoot.chosen if self.scope.value == "selected" else shoot.documents

    @property
    def target_folder(self) -> Path | None:
        """None is beside each original."""
        if self.place.value == "beside":
            return None
        if not (self.folder.path and self.folder.path.is_absolute()):
            raise GrainlessError("Choose the folder to export to, or type its whole path.")
        return self.folder.path

    @property
    def options(self) -> ExportOptions:
        return ExportOptions(
            format=self.format.currentData(),
            quality=self.quality.value() if self.quality.isEnabled() else None,
            bits=self.bits.currentData() if self.bits.isEnabled() else None,
            longest_side=self.side.value() if self.shrinks.isChecked() else None,
            suffix=self.suffix.text().strip(),
            keep_location=not self.no_location.isChecked(),
        )

    def fill(self) -> None:
        """As the last export left it, but for the photos that are chosen now."""
        options = self._preferences.export_options
        self.format.setCurrentIndex(max(0, self.format.findData(options.format)))
        self.bits.setCurrentIndex(max(0, self.bits.findData(options.bits)))
        self.automatic.setChecked(options.quality is None)
        self.quality.setValue(options.quality or _USUAL_QUALITY)
        self.shrinks.setChecked(options.longest_side is not None)
        self.side.setValue(options.longest_side or _USUAL_SIDE)
        self.suffix.setText(options.suffix)
        self.no_location.setChecked(not options.keep_location)
        self.place.select("beside" if self._preferences.export_beside else "folder")
        earlier = self._preferences.export_earlier
        self.earlier.select(earlier if earlier in EARLIER_RESULTS else "keep")
        self.scope.select("selected" if len(self._shoot.selection) > 1 else "all")
        self.folder.edit.clear()
        self.count()

    def count(self) -> None:
        self.scope.buttons["selected"].setText(f"{len(self._shoot.chosen)} selected")
        self.scope.buttons["selected"].setVisible(
            len(self._shoot.chosen) > 1 or self.scope.value == "selected"
        )
        self.scope.buttons["all"].setText(f"All {len(self._shoot.documents)}")
        self._form.setRowVisible(self.scope, len(self._shoot.documents) > 1)
        self._show_what_applies()

    def remember(self) -> None:
        self._preferences.remember_export_options(self.options)
        self._preferences.export_earlier = self.earlier.value
        self._preferences.export_beside = self.place.value == "beside"
        if self.place.value == "folder" and self.folder.path:
            self._preferences.remember_export_folder(self._home, self.folder.path)

    def _show_what_applies(self) -> None:
        have_folders = all(document.own_path for document in self.documents)
        self.place.buttons["beside"].setEnabled(have_folders)
        if not have_folders:
            self.place.select("folder")
        format, is_beside = FORMATS.get(self.format.currentData()), self.place.value == "beside"
        is_raw = self.format.currentData() == "dng"
        self._quality.setEnabled(format is None or format.has_quality)
        self.quality.setEnabled(not self.automatic.isChecked())
        self.bits.setEnabled(format is None or (format.bits > 8 and not is_raw))
        self.side.setEnabled(self.shrinks.isChecked())
        self.folder.setEnabled(not is_beside)
        self.suffix.setPlaceholderText(SUFFIX_BESIDE if is_beside else "Nothing")
        offered = self._preferences.export_folder_for(self._home)
        self._home = home_of(self.documents, self._shoot.current)
        if self.folder.path in (None, offered):  # a folder that the user has typed stays
            self.folder.edit.setText(str(self._preferences.export_folder_for(self._home)))
