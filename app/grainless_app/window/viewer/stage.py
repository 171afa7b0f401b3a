"""The canvas with its bar of views, pages and zoom, kept in step with the session."""

from PySide6.QtWidgets import QSpinBox, QVBoxLayout, QWidget

from grainless_app.state.layers import After, Before, Layer, Removed
from grainless_app.window.session import Session
from grainless_app.window.viewer.canvas import VIEWS, Canvas
from grainless_app.window.widgets import Choice, button, having, label, row


class Stage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.canvas, self.views = Canvas(), Choice("View", VIEWS)
        self.page = having(
            QSpinBox(), minimum=1, prefix="Page ", keyboardTracking=False, accessibleName="Page"
        )
        self.zoom, self._hint = label(kind="hint"), label("Hold Space to see the original", "hint")
        self.fit, self.actual = button("Fit", self.canvas.fit), button("100%", self.show_actual_size)
        bar = row(self.views, self._hint, None, self.page, self.zoom, self.fit, self.actual, spacing=10)
        bar.setContentsMargins(10, 8, 10, 8)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(bar)
        layout.addWidget(self.canvas, 1)

        self.views.chosen.connect(self.set_view)
        self.page.valueChanged.connect(self._turn_page)
        self.canvas.moved.connect(self._follow_view)
        session.shown.connect(self._show_page)
        session.results_changed.connect(self._show_layers)
        session.settings_changed.connect(self._show_layers)

    def set_view(self, view: str) -> None:
        self.views.select(view)
        self.canvas.set_view(view)
        self.canvas.setFocus()
        self._hint.setVisible(view == "single")

    def show_actual_size(self) -> None:
        """One pixel of the result to one of the screen."""
        self.canvas.zoom_to(self._session.settings.enlargement)
        self.canvas.setFocus()

    def _turn_page(self, number: int) -> None:
        if self._session.photo and number - 1 != self._session.page_index:
            self._session.show_page(number - 1)

    def _follow_view(self) -> None:
        self._session.in_view = self.canvas.viewport.visible
        self.zoom.setText(f"{self.canvas.viewport.zoom / self._session.settings.enlargement:.0%}")

    def _show_page(self) -> None:
        session = self._session
        pages = len(session.photo.pages) if session.photo else 1
        self.page.setVisible(pages > 1)
        self.page.setMaximum(pages)
        self.page.setSuffix(f" of {pages}")
        self.page.setValue(session.page_index + 1)
        if original := session.original:
            self.canvas.set_photo(original.area.width, original.area.height, original.picture.has_alpha)
        self._show_layers()

    def _show_layers(self) -> None:
        session, strengths = self._session, self._session.settings.strengths
        layers: dict[str, Layer] = {}
        if session.original:
            layers["original"] = Before(session.original)
        if session.rival:
            layers["rival"] = After(session.rival, strengths, session.rival.restoration.model.name)
        if result := session.result:
            layers["after"] = After(
                result, strengths, result.restoration.model.name if session.rival else "After"
            )
            layers["removed"] = Removed(result, strengths)
        self.canvas.set_layers(layers)
