"""The canvas with its bars, kept in step with the previews."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QPushButton, QSpinBox, QVBoxLayout, QWidget

from grainless_app.state.display import MAX_EXPOSURE
from grainless_app.state.layers import After, Before, Layer, MaskTint, Removed
from grainless_app.window.inputs import Choice, Slider
from grainless_app.window.previewer import Previewer
from grainless_app.window.session import Session
from grainless_app.window.viewer.banner import Banner
from grainless_app.window.viewer.brush import Brush
from grainless_app.window.viewer.canvas import VIEWS, Canvas
from grainless_app.window.widgets import button, having, label, row, styled


class Viewer(QWidget):
    def __init__(self, session: Session, previewer: Previewer) -> None:
        super().__init__()
        self._session, self._previewer = session, previewer
        self.canvas, self.views = Canvas(), Choice("View", VIEWS)
        self.views.buttons["single"].setToolTip("Hold Space to see the original")
        self.painting = having(
            QPushButton("Brush"), checkable=True, toolTip="Paint where a step acts less (B)"
        )
        self.exposure = Slider("View exposure", (0, MAX_EXPOSURE), 0, decimals=1)
        self.exposure.setToolTip(
            "Brightens the view by this many stops, to show the shadows. It is not saved."
        )
        self.exposure.setFixedWidth(260)
        self._exposure_card = styled(row(self.exposure), "card")
        self._exposure_card.setContentsMargins(10, 4, 6, 4)
        self._exposure_card.setCursor(Qt.CursorShape.ArrowCursor)
        self._exposure_card.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._exposure_card.hide()
        self.page = having(
            QSpinBox(), minimum=1, prefix="Page ", keyboardTracking=False, accessibleName="Page"
        )
        self.zoom = label(kind="hint")
        self.fit, self.actual = button("Fit", self.canvas.fit), button("100%", self.show_actual_size)
        bar = row(self.views, self.painting, None, self.page, self.zoom, self.fit, self.actual)
        bar.setContentsMargins(10, 8, 0, 8)
        self.brush, self.banner = Brush(session, previewer, self.canvas), Banner()
        overlay = QVBoxLayout(self.canvas)
        overlay.setContentsMargins(12, 12, 12, 12)
        overlay.addStretch(1)
        overlay.addWidget(self._exposure_card, alignment=Qt.AlignmentFlag.AlignLeft)
        overlay.addWidget(self.banner)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for part, stretch in ((bar, 0), (self.brush, 0), (self.canvas, 1)):
            layout.addWidget(part, stretch)

        self.views.chosen.connect(self.set_view)
        self.painting.toggled.connect(self._set_painting)
        self.page.valueChanged.connect(lambda number: previewer.show_page(number - 1))
        self.canvas.moved.connect(self._follow_view)
        self.canvas.stepped.connect(session.step)
        session.shown.connect(self.banner.put_away_if_read)
        previewer.shown.connect(self._show_page)
        for signal in (previewer.changed, self.exposure.changed, self.brush.tint_changed):
            signal.connect(self._show_layers)
        view = session.preferences.view
        self.set_view(view if view in VIEWS else "wipe")

    def set_view(self, view: str) -> None:
        self._session.preferences.view = view
        self._show_view(view)

    def show_actual_size(self) -> None:
        """One pixel of the result to one of the screen."""
        self.canvas.zoom_to(self.canvas.viewport.enlargement)
        self.canvas.setFocus()

    def _show_view(self, view: str) -> None:
        self.views.select(view)
        self.canvas.set_view(view)
        if not self.views.isAncestorOf(self.focusWidget()):  # or arrow keys could go only one view on
            self.canvas.setFocus()

    def _set_painting(self, is_painting: bool) -> None:
        """Painting has the whole pane, since strokes over the original would show nothing."""
        self.brush.set_active(is_painting)
        self._show_view("single" if is_painting else self._session.preferences.view)
        self.canvas.setFocus()

    def _follow_view(self) -> None:
        view = self.canvas.viewport
        self._previewer.in_view = view.visible
        self.zoom.setText(f"{view.zoom / view.enlargement:.0%}" if self.canvas.layers else "")

    def _show_page(self) -> None:
        preview = self._previewer.current
        pages = len(preview.photo.pages) if preview and preview.photo else 1
        with QSignalBlocker(self.page):
            self.page.setVisible(pages > 1)
            self.page.setMaximum(pages)
            self.page.setSuffix(f" of {pages}")
            self.page.setValue(preview.page_index + 1 if preview else 1)
        if original := preview and (preview.original or preview.embedded):
            self.canvas.set_photo(original)
        if original := self._previewer.original:
            self._exposure_card.setVisible(original.page.bits > 8)
        self.canvas.message = (preview.failure or f"Opening {preview.document.name}…") if preview else ""
        self._show_layers()

    def _show_layers(self) -> None:
        self.canvas.set_layers(self._layers(), self._session.shoot.settings.enlargement)

    def _layers(self) -> dict[str, Layer]:
        previewer, shoot = self._previewer, self._session.shoot
        preview, original, result = previewer.current, previewer.original, previewer.result
        if original is None:
            embedded = preview and preview.embedded
            return {"original": Before(embedded, label="The camera's preview")} if embedded else {}
        stops = 0 if self._exposure_card.isHidden() else self.exposure.value
        layers: dict[str, Layer] = {"original": Before(original, stops)}
        if previewer.rival_model and previewer.rival and previewer.rival.result:
            title = shoot.models[previewer.rival_model[1]].title
            layers["rival"] = After(original, previewer.rival.result, stops, title)
        if result:
            layers |= {"after": After(original, result, stops), "removed": Removed(original, result)}
        if masks := self.brush.tinted_masks:
            layers["mask"] = MaskTint(original, masks)
        return layers
