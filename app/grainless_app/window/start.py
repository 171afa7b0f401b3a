"""Starting the window, and keeping it alive through unexpected errors."""

import gc
import itertools
import signal
import sys
import traceback
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

import numpy  # noqa: F401 - before Qt, which reads the source of every module that is imported after it
from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QColorSpace, QFileOpenEvent, QSurfaceFormat
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from grainless.models.catalog import user_folder
from grainless_app.window.widgets import tell

if TYPE_CHECKING:
    from grainless_app.window.main_window import MainWindow


class Application(QApplication):
    asked_to_open = Signal(Path)
    """On macOS, Finder hands files over in this way, and not as arguments."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.asked_to_open.emit(Path(event.file()))
            return True
        return super().event(event)


def report_error(
    window: QWidget, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    log = user_folder() / "errors.log"
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(datetime.now().isoformat(timespec="seconds"), file=file)
            traceback.print_exception(kind, error, trace, file=file)
    message = f"Something went wrong ({kind.__name__}: {error}). The details are in {log}."
    tell(window, message, QMessageBox.Icon.Critical)


def _collect_from(window: QWidget) -> None:
    """Collect cycles on this thread only: on another, the collector could destroy a widget."""
    ticks = itertools.count(1)

    def collect() -> None:
        if gc.get_count()[0] > 30_000:  # a library has just loaded, and walking it would stall the window
            gc.freeze()
        gc.collect(1 if next(ticks) % 40 else 2)

    timer = QTimer(window, interval=250)
    timer.timeout.connect(collect)
    timer.start()


def _declare_srgb() -> None:
    """Or a wide-gamut screen takes the window's numbers for its own, and oversaturates them."""
    surface = QSurfaceFormat.defaultFormat()
    surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    QSurfaceFormat.setDefaultFormat(surface)


def open_window(application: Application, paths: list[Path]) -> "MainWindow":
    """With no `paths`, the photos that were open last time come back."""
    gc.disable()  # for good, and before the imports, which collecting would slow
    from grainless_app.window.main_window import MainWindow

    _declare_srgb()
    QApplication.setStyle("Fusion")
    QApplication.setApplicationName("Grainless")
    QApplication.setDesktopFileName("grainless")
    sys.setswitchinterval(0.0005)  # how long the window waits for Python, at each call, while workers run
    window = MainWindow()
    sys.excepthook = partial(report_error, window)
    _collect_from(window)
    window.show()
    application.asked_to_open.connect(window.open_file)
    if paths:
        window.opener.open(paths)
    else:
        window.session.resume()
    QTimer.singleShot(50, window, window.previewer.warm_up)
    return window


def run_window(paths: list[Path]) -> int:
    application = Application(sys.argv[:1])
    window = open_window(application, paths)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    application.aboutToQuit.connect(window.close)
    return application.exec()
