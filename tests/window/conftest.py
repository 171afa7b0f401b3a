import gc
import re
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QThread, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QMenu, QMessageBox

from grainless.core.steps import Step
from grainless.networks import MultiScale
from grainless.pipeline.stages import NetworkStage
from grainless_app.window.main_window import MainWindow
from scenes import noisy, scene, write


class User:
    """Works the window through real mouse and key events."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.monkeypatch, self.windows = qtbot, monkeypatch, []
        self.start()

    def start(self):
        self.window = window = MainWindow()
        self.windows.append(window)
        self.session, self.shoot, self.previewer = window.session, window.session.shoot, window.previewer
        self.panel, self.viewer, self.canvas = window.panel, window.viewer, window.viewer.canvas
        self.denoise, self.deblock, self.sharpen, self.upscale = (window.panel.cards[step] for step in Step)
        with self.qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()

    def restart(self):
        assert self.window.close()
        self.start()
        self.session.resume()
        self.wait()

    @property
    def restoration(self):
        return self.previewer.result and self.previewer.result.restoration

    @property
    def names(self):
        return [document.name for document in self.shoot.documents]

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
        self.press(Qt.Key.Key_S, control=True)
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

    def choose(self, *path):
        """Trigger the action of the menus, or of a button's menu, that has these texts on its way."""
        menu = self.window.menuBar() if isinstance(path[0], str) else path[0].menu()
        for text in filter(lambda part: isinstance(part, str), path):
            if isinstance(menu, QMenu):
                menu.aboutToShow.emit()
            (action,) = (each for each in menu.actions() if re.sub("&(.)", r"\1", each.text()) == text)
            assert action.isEnabled()
            menu = next(
                (each for each in self.window.findChildren(QMenu) if each.menuAction() is action), None
            )
        action.trigger()

    def pick(self, row, modifier=Qt.KeyboardModifier.NoModifier):
        """Click a photo in the filmstrip."""
        strip = self.window.filmstrip
        spot = strip.visualRect(strip.model().index(row)).center()
        self.qtbot.mouseClick(strip.viewport(), Qt.MouseButton.LeftButton, modifier, spot)
        assert self.shoot.current is self.shoot.documents[row]
        self.wait()

    def press(self, key, target=None, control=False, shift=False):
        if control and QApplication.activeWindow() is not self.window:
            self.window.activateWindow()
            self.until(lambda: QApplication.activeWindow() is self.window)
        modifier = Qt.KeyboardModifier.ControlModifier if control else Qt.KeyboardModifier.NoModifier
        if shift:
            modifier |= Qt.KeyboardModifier.ShiftModifier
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

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        actions, shift = (
            Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
            Qt.KeyboardModifier.ShiftModifier,
        )
        event = QDropEvent(QPointF(9, 9), actions, data, Qt.MouseButton.LeftButton, shift)
        self.window.dropEvent(event)
        self.wait()
        return event.dropAction()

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
        (left, top), (right, bottom) = view.corners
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
    ours = {thread.name for thread in threading.enumerate() if thread.name.startswith("grainless")}
    assert ours <= {"grainless-gpu_0"}  # which lasts as long as the process


@pytest.fixture
def clean():
    return scene(120, 200)


@pytest.fixture
def photo(tmp_path, clean):
    return write(tmp_path / "photo.png", noisy(clean))


@pytest.fixture
def folder(tmp_path):
    """Five small photos, each noisier than the last."""
    for index, name in enumerate("abcde"):
        write(tmp_path / f"shoot/{name}.png", noisy(scene(40, 50, index), 8 + 4 * index))
    return tmp_path / "shoot"


@pytest.fixture
def gate(monkeypatch):
    """Small tiles, each of which waits for `gate.release()`, so that a job can be caught half done."""
    gate, residual = threading.Semaphore(0), NetworkStage.residual

    def wait_then_run(*given):
        assert threading.current_thread() is not threading.main_thread()
        assert gate.acquire(timeout=60)
        return residual(*given)

    monkeypatch.setattr(MultiScale, "tile", 24)
    monkeypatch.setattr(NetworkStage, "residual", wait_then_run)
    return gate
