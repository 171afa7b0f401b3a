"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

import grainless
from grainless.core.steps import Step
from grainless_app.state.outlook import STEP_NAMES, Outlook
from grainless_app.window.dialogs.launcher import Launcher
from grainless_app.window.opener import Opener
from grainless_app.window.previewer import Previewer
from grainless_app.window.saver import Saver
from grainless_app.window.session import Session
from grainless_app.window.theme import THEMES, apply_theme
from grainless_app.window.viewer.canvas import VIEWS, ZOOM_STEP
from grainless_app.window.viewer.viewer import Viewer
from grainless_app.window.widgets import add_action, menu_text, tell

_ABOUT = f"""Grainless {grainless.__version__}, under the MIT licence.

It builds on DnCNN: Zhang, Zuo, Chen, Meng and Zhang, "Beyond a Gaussian Denoiser", 2017.

The sample is by Stefan van der Walt (CC0), with simulated camera noise added."""


class Menus:
    def __init__(self, window: QMainWindow, session: Session, previewer: Previewer) -> None:
        self._window, self._session, self._shoot, self._previewer = window, session, session.shoot, previewer
        self._need_photo: list[QAction] = []
        self.for_filmstrip: list[QAction] = []

    def add_file(self, opener: Opener, saver: Saver, dialogs: Launcher) -> None:
        session, shoot, preferences = self._session, self._shoot, self._session.preferences
        menu = self._window.menuBar().addMenu("&File")

        def list_recent() -> None:
            recent.clear()
            for name in preferences.recent:
                add_action(recent, menu_text(name), partial(opener.open, [Path(name)]))
            recent.addSeparator()
            add_action(recent, "Clear the List", preferences.recent.clear).setEnabled(
                bool(preferences.recent)
            )

        add_action(menu, "&Open Photos…", opener.choose_photos, "Ctrl+O")
        add_action(menu, "Open &Folder…", opener.choose_folder, "Ctrl+Shift+O")
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(list_recent)
        add_action(menu, "Open the Sa&mple", opener.open_sample)
        menu.addSeparator()
        export = self._add(menu, "&Export…", dialogs.show_export, "Ctrl+E")
        self._add(menu, "&Save As…", saver.choose_target, "Ctrl+S")
        _add_switch(
            menu,
            "Leave Out the &Location",
            lambda: not preferences.keep_location,
            lambda leaves: setattr(preferences, "keep_location", not leaves),
        )
        menu.addSeparator()
        close = self._add(menu, "&Close", lambda: session.close_photos(shoot.chosen), "Ctrl+W")
        close_all = self._add(
            menu, "Close &All", lambda: session.close_photos(shoot.documents), "Ctrl+Shift+W"
        )
        add_action(menu, "&Quit", self._window.close, "Ctrl+Q")
        self.for_filmstrip += [menu.insertSeparator(export), export, close, close_all]

    def add_edit(self, opener: Opener, saver: Saver, cancel: Callable[[], None]) -> None:
        session, menu = self._session, self._window.menuBar().addMenu("&Edit")
        undo, redo = (
            session.history.createUndoAction(menu, "&Undo"),
            session.history.createRedoAction(menu, "&Redo"),
        )
        undo.setShortcut(QKeySequence("Ctrl+Z"))
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        menu.addActions([undo, redo])
        menu.addSeparator()
        self.for_filmstrip[:0] = [
            self._add(menu, "Copy &Settings", session.copy_settings, "Ctrl+Shift+C"),
            self._add(menu, "Paste Se&ttings", session.paste_settings, "Ctrl+Shift+V"),
            self._add(menu, "Apply to Se&lected", session.apply_to_selection, "Ctrl+Shift+S"),
            self._add(menu, "R&eset", session.reset, "Ctrl+Shift+R"),
            self._add(menu, "Select &All", session.select_all, "Ctrl+A"),
        ]
        menu.addSeparator()
        self._add(menu, "&Copy the Result", saver.copy, "Ctrl+C")
        add_action(menu, "&Paste a Picture", opener.paste, "Ctrl+V")
        menu.addSeparator()
        self._add(menu, "Restore A&gain", self._previewer.restore_again, "Ctrl+R")
        self._add(menu, "Ca&ncel", cancel, "Esc")

    def add_view(self, viewer: Viewer, show_inspector: Callable[[bool], None]) -> None:
        session, preferences, canvas = self._session, self._session.preferences, viewer.canvas
        menu = self._window.menuBar().addMenu("&View")

        def set_theme(theme: str, _: bool) -> None:
            preferences.theme = theme
            apply_theme(theme)

        for key, (name, text) in enumerate(VIEWS.items(), 5):
            self._add(menu, text, partial(viewer.set_view, name), f"F{key}")
        rivals = menu.addMenu("&Compare With")
        rivals.aboutToShow.connect(partial(self._list_rivals, rivals))
        self._need_photo.append(rivals.menuAction())
        menu.addSeparator()
        self._add(menu, "Zoom &In", partial(canvas.zoom_by, ZOOM_STEP), "Ctrl++", "Ctrl+=")
        self._add(menu, "Zoom &Out", partial(canvas.zoom_by, 1 / ZOOM_STEP), "Ctrl+-")
        self._add(menu, "&Fit", canvas.fit, "Ctrl+0")
        self._add(menu, "&100%", viewer.show_actual_size, "Ctrl+1")
        menu.addSeparator()
        self._add(menu, "&Next Photo", partial(session.step, 1), "Ctrl+Right")
        self._add(menu, "&Previous Photo", partial(session.step, -1), "Ctrl+Left")
        menu.addSeparator()
        self._need_photo += [
            _add_switch(menu, "&Brush", viewer.painting.isChecked, lambda _: viewer.painting.toggle(), "B"),
            _add_switch(
                menu, "Show &Mask", viewer.brush.tinted.isChecked, lambda _: viewer.brush.tinted.toggle(), "M"
            ),
        ]
        _add_switch(menu, "Inspec&tor", lambda: preferences.inspector, show_inspector, "Ctrl+I")
        appearance = menu.addMenu("&Appearance")
        themes = QActionGroup(appearance)
        for name, text in THEMES.items():
            is_chosen = partial(lambda theme: preferences.theme == theme, name)
            themes.addAction(_add_switch(appearance, text, is_chosen, partial(set_theme, name)))

    def add_models_and_help(self, dialogs: Launcher) -> None:
        models, help = map(self._window.menuBar().addMenu, ("&Models", "&Help"))
        add_action(models, "&Manage Models…", dialogs.show_models, "Ctrl+Shift+M")
        add_action(models, "&Fine-tune on Your Images…", dialogs.show_training, "Ctrl+T")
        add_action(
            help, "&About Grainless", partial(tell, self._window, _ABOUT, QMessageBox.Icon.Information)
        )

    def enable(self) -> None:
        for action in self._need_photo:
            action.setEnabled(self._shoot.current is not None)

    def _add(self, menu: QMenu, text: str, act: Callable[[], object], *keys: str) -> QAction:
        """An action that needs an open photo."""
        self._need_photo.append(action := add_action(menu, text, act, *keys))
        return action

    def _list_rivals(self, menu: QMenu) -> None:
        previewer = self._previewer
        outlook = Outlook(self._shoot.settings, self._shoot.models, previewer.current)

        def offer(text: str, rival: tuple[Step, str] | None) -> None:
            action = add_action(menu, menu_text(text), partial(previewer.compare_with, rival))
            action.setCheckable(True)
            action.setChecked(previewer.rival_model == rival)

        menu.clear()
        offer("The Original", None)
        for step in filter(outlook.runs, Step):
            menu.addSeparator()
            for entry in outlook.models(step):
                offer(f"{STEP_NAMES[step]}: {entry.title}", (step, entry.name))


def _add_switch(
    menu: QMenu, text: str, is_on: Callable[[], bool], act: Callable[[bool], object], *keys: str
) -> QAction:
    """It looks at `is_on` each time, since other controls set the same thing."""
    action = add_action(menu, text, lambda: act(not is_on()), *keys)
    action.setCheckable(True)
    menu.aboutToShow.connect(lambda: action.setChecked(is_on()))
    return action
