"""The menu of presets, which the command takes too."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton

from grainless.core.errors import GrainlessError
from grainless.core.settings import Settings
from grainless.pipeline.presets import list_presets, load_preset, remove_preset, save_preset
from grainless_app.window.session import Session
from grainless_app.window.widgets import add_action, confirm, having, menu_text, styled


class Presets(QPushButton):
    def __init__(self, session: Session) -> None:
        super().__init__("Presets")
        styled(having(self, autoDefault=False), "menu")
        self._session = session
        self._menu = QMenu(self)
        self._removal = QMenu("&Delete", self)
        self._menu.aboutToShow.connect(self._list)
        self.setMenu(self._menu)

    def _list(self) -> None:
        session, shoot, menu, names = self._session, self._session.shoot, self._menu, list_presets()
        menu.clear()
        self._removal.clear()
        add_action(menu, "&Auto", partial(session.apply_to_chosen, "Apply Preset", Settings()))
        for name in names:
            add_action(menu, menu_text(name), partial(self._try, self._apply, name))
            add_action(self._removal, menu_text(name), partial(self._try, self._remove, name))
        menu.addSeparator()
        add_action(menu, "&Save These Settings…", self._ask_name)
        menu.addMenu(self._removal).setEnabled(bool(names))
        menu.addSeparator()
        for text, settings in (
            ("Use These Settings by De&fault", shoot.settings),
            ("Use A&uto by Default", Settings()),
        ):
            action = add_action(menu, text, partial(session.set_defaults, settings))
            action.setEnabled(settings != shoot.defaults)

    def _try(self, act: Callable[[str], None], name: str) -> None:
        try:
            act(name)
        except GrainlessError as error:
            self._session.failed.emit(str(error))

    def _apply(self, name: str) -> None:
        self._session.apply_to_chosen("Apply Preset", load_preset(name))

    def _ask_name(self) -> None:
        name, accepted = QInputDialog.getText(self, "Save a Preset – Grainless", "Name:")
        if accepted:
            self._try(self._save, name.strip())

    def _save(self, name: str) -> None:
        is_taken = name.casefold() in map(str.casefold, list_presets())
        if not is_taken or confirm(self, f"Replace the preset {name}?"):
            save_preset(name, self._session.shoot.settings)

    def _remove(self, name: str) -> None:
        if confirm(self, f"Delete the preset {name}? This cannot be undone."):
            remove_preset(name)
