import gc
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt, QThread
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QMessageBox

from grainless.networks import MultiScale
from grainless.pipeline.restoration import Restoration
from grainless_app.window.main_window import MainWindow
from scenes import noisy, scene, write


class User:
    """Works the window through real mouse and key events."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.monkeypatch, self.windows = qtbot, monkeypatch, []
        self.start()

    def start(self):
        self.window = MainWindow()
        self.windows.append(self.window)
        self.session, self.controls, self.canvas = (
            self.window.session,
            self.window.controls,
            self.window.stage.canvas,
        )
        with self.qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def wait(self):
        """Until all work has ended and is on screen."""

        def is_idle():
            self.canvas.repaint()
            return not self.window.is_busy

        self.until(is_idle)

    def open(self, *paths, wait=True):
        self.monkeypatch.setattr(
            QFileDialog, "getOpenFileNames", lambda *_: ([str(path) for path in paths], "")
        )
        self.press(Qt.Key.Key_O, control=True)
        if wait:
            self.wait()

    def save(self, path):
        self.monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (str(path), given[-1]))
        self.click(self.window.save)
        self.wait()
        return path

    def click(self, target, text=None):
        if text:
            (target,) = (
                b for b in target.findChildren(QAbstractButton) if b.text() == text and b.isVisible()
            )
        assert target.isVisible() and target.isEnabled()
        spot = target.rect().center()
        spot.setX(8)  # a check box only answers on its box and text
        self.qtbot.mouseClick(target, Qt.MouseButton.LeftButton, pos=spot)

    def press(self, key, target=None, control=False):
        if control and QApplication.activeWindow() is not self.window:
            with self.qtbot.waitActive(self.window):
                self.window.activateWindow()
        modifier = Qt.KeyboardModifier.ControlModifier if control else Qt.KeyboardModifier.NoModifier
        self.qtbot.keyClick(
            target or (self.canvas if self.canvas.isVisible() else self.window), key, modifier
        )

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        self.qtbot.keyClicks(field, str(text))
        self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def drag(self, start, end):
        self.qtbot.mousePress(self.canvas, Qt.MouseButton.LeftButton, pos=start)
        self.qtbot.mouseMove(self.canvas, end)
        self.qtbot.mouseRelease(self.canvas, Qt.MouseButton.LeftButton, pos=end)

    def answer(self, yes):
        """Answer every question so, and give the list that they are noted in."""
        asked, button = [], QMessageBox.StandardButton.Yes if yes else QMessageBox.StandardButton.No
        self.monkeypatch.setattr(QMessageBox, "exec", lambda box: asked.append(box.text()) or button)
        return asked

    def told(self):
        boxes = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
        assert all(box.textFormat() == Qt.TextFormat.PlainText for box in boxes)
        text = " ".join(box.text() for box in boxes)
        for box in boxes:
            box.accept()
        return text

    def seen(self, pane=0):
        """The photo's pixels as they are on screen."""
        self.wait()
        image = self.canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)
        view = self.canvas.viewport
        (left, top), (right, bottom) = view.to_pane(0, 0), view.to_pane(*view.photo)
        shift = pane * (view.pane[0] + 4)
        return pixels[top:bottom, left + shift : right + shift, :3]


@pytest.fixture
def user(qtbot, monkeypatch):
    """Fails any test that leaves a thread running once the window has closed."""
    gc.disable()  # as the program does, so that no worker collects a widget
    user = User(qtbot, monkeypatch)
    yield user
    user.answer(yes=True)
    for window in user.windows:
        assert window.close()
        assert not any(thread.isRunning() for thread in window.findChildren(QThread))
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()
    gc.collect()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("grainless")]


@pytest.fixture
def clean():
    return scene(120, 200)


@pytest.fixture
def photo(tmp_path, clean):
    return write(tmp_path / "photo.png", noisy(clean))


@pytest.fixture
def gate(monkeypatch):
    """Small tiles, each of which waits for `gate.release()`, so that a job can be caught half done."""
    gate, removed = threading.Semaphore(0), Restoration.removed

    def wait_then_remove(self, tile):
        assert threading.current_thread() is not threading.main_thread()
        assert gate.acquire(timeout=60)
        return removed(self, tile)

    monkeypatch.setattr(MultiScale, "tile", 24)
    monkeypatch.setattr(Restoration, "removed", wait_then_remove)
    return gate
