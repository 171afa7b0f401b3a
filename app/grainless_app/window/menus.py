"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

import grainless
from grainless_app.window.theme import THEMES
from grainless_app.window.viewer.canvas import VIEWS, ZOOM_STEP
from grainless_app.window.widgets import tell

if TYPE_CHECKING:
    from grainless_app.window.main_window import MainWindow

_ABOUT = f"""Grainless {grainless.__version__}, under the MIT licence.

It builds on DnCNN: Zhang, Zuo, Chen, Meng and Zhang, "Beyond a Gaussian Denoiser", 2017.

The sample is by Stefan van der Walt (CC0), with simulated camera noise added."""


def _add(menu: QMenu, text: str, act: Callable[[], object], *keys: str) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: act())
    return action


def _switch(menu: QMenu, text: str, is_on: bool, act: Callable[[bool], object], *keys: str) -> None:
    action = _add(menu, text, lambda: act(action.isChecked()), *keys)
    action.setCheckable(True)
    action.setChecked(is_on)


def build_menus(window: "MainWindow") -> list[QAction]:
    """Returns the actions that need an open photo."""
    files, session, stage, preferences = window.files, window.session, window.stage, window.preferences
    file, edit, view, models, help = map(
        window.menuBar().addMenu, ("&File", "&Edit", "&View", "&Models", "&Help")
    )

    def list_recent() -> None:
        recent.clear()
        for name in preferences.recent:
            _add(recent, name.replace("&", "&&"), partial(files.open, [Path(name)]))
        recent.addSeparator()
        _add(recent, "Clear the List", preferences.recent.clear).setEnabled(bool(preferences.recent))

    def step(by: int) -> None:
        if session.current and len(session.documents) > 1:
            session.show(
                session.documents[(session.documents.index(session.current) + by) % len(session.documents)]
            )

    _add(file, "&Open Photos…", files.choose_photos, "Ctrl+O")
    _add(file, "Open &Folder…", files.choose_folder, "Ctrl+Shift+O")
    recent = file.addMenu("Open &Recent")
    recent.aboutToShow.connect(list_recent)
    _add(file, "Open the Sa&mple", files.open_sample)
    file.addSeparator()
    need_photo = [
        _add(file, "&Save As…", files.choose_target, "Ctrl+S"),
        _add(file, "&Export All…", window.show_export, "Ctrl+E"),
    ]
    _switch(
        file,
        "Leave Out the &Location",
        not preferences.keep_location,
        lambda on: setattr(preferences, "keep_location", not on),
    )
    file.addSeparator()
    need_photo += [
        _add(
            file,
            "&Close Photo",
            lambda: session.remove(session.current) if session.current else None,
            "Ctrl+W",
        ),
        _add(edit, "&Copy the Result", files.copy, "Ctrl+C"),
    ]
    _add(file, "&Quit", window.close, "Ctrl+Q")
    _add(edit, "&Paste", files.paste, "Ctrl+V")
    edit.addSeparator()
    need_photo += [
        _add(edit, "&Restore Again", session.restore, "Ctrl+R"),
        _add(edit, "Ca&ncel", window.cancel, "Esc"),
        *(
            _add(view, text, partial(stage.set_view, name), f"F{n + 4}")
            for n, (name, text) in enumerate(VIEWS.items(), 1)
        ),
        view.addSeparator(),
        _add(view, "Zoom &In", partial(stage.canvas.zoom_by, ZOOM_STEP), "Ctrl++", "Ctrl+="),
        _add(view, "Zoom &Out", partial(stage.canvas.zoom_by, 1 / ZOOM_STEP), "Ctrl+-"),
        _add(view, "&Fit", stage.canvas.fit, "Ctrl+0"),
        _add(view, "&100%", stage.show_actual_size, "Ctrl+1"),
        view.addSeparator(),
        _add(view, "&Next Photo", partial(step, 1), "Ctrl+Right"),
        _add(view, "&Previous Photo", partial(step, -1), "Ctrl+Left"),
        view.addSeparator(),
    ]
    _switch(view, "Inspec&tor", preferences.inspector, window.show_inspector, "Ctrl+I")
    appearance = view.addMenu("&Appearance")
    themes = QActionGroup(appearance)
    for name, text in THEMES.items():
        _switch(appearance, text, name == preferences.theme, lambda _, name=name: window.set_theme(name))  # type: ignore[misc]
        themes.addAction(appearance.actions()[-1])
    _add(models, "&Manage Models…", window.show_models, "Ctrl+Shift+M")
    _add(models, "&Fine-tune on Your Images…", window.show_training, "Ctrl+T")
    _add(help, "&About Grainless", partial(tell, window, _ABOUT, QMessageBox.Icon.Information))
    return need_photo
