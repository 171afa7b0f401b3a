"""Times the window on large photos: its start, its answer to a change, and its longest stalls."""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count, pairwise
from pathlib import Path

_SHOOT = 2000


def drive(folder: Path, launched: float) -> None:
    from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
    from PySide6.QtTest import QTest

    from grainless_app.window.start import Application, open_window

    application = Application([])
    window = open_window(application, [])
    window.resize(1600, 900)
    application.processEvents()
    print(f"Window up in {time.time() - launched:.2f} s; torch loaded: {'torch' in sys.modules}")
    session, previewer, canvas = window.session, window.previewer, window.viewer.canvas

    def phase(
        name: str,
        is_over: Callable[[], object],
        start: Callable[[], object] = tuple,
        act: Callable[[], object] = tuple,
    ) -> None:
        """Call `start`, then run the event loop, doing `act` sixty times a second."""
        loop, ticks = QEventLoop(), [time.perf_counter()]
        start()
        canvas.repaint()

        def tick() -> None:
            ticks.append(time.perf_counter())
            if is_over():
                loop.quit()

        timers = [QTimer(interval=interval, timerType=Qt.TimerType.PreciseTimer) for interval in (4, 16)]
        for timer, slot in zip(timers, (tick, act), strict=True):
            timer.timeout.connect(slot)
            timer.start()
        loop.exec()
        for timer in timers:
            timer.stop()
        stall = max(later - earlier for earlier, later in pairwise(ticks))
        print(f"{name:44}{ticks[-1] - ticks[0]:6.2f} s, longest stall {1000 * stall:4.0f} ms", flush=True)

    def is_idle() -> bool:
        return not window.is_busy

    def view_is_restored() -> bool:
        result = previewer.result
        is_current = result is not None and result.adjustments.settings == session.shoot.settings
        return bool(
            result
            and is_current
            and result.restoration.is_ready(previewer.in_view)
            and not canvas.tiles.is_busy
        )

    def pan() -> None:
        canvas.viewport.pan(-25, -10)
        canvas.zoom_by(1)

    turns = count()

    def paint() -> None:
        angle = next(turns) / 10
        QTest.mouseMove(
            canvas,
            canvas.rect().center() + QPoint(round(300 * math.sin(angle)), round(200 * math.sin(2 * angle))),
        )

    def for_a_second() -> Callable[[], bool]:
        end = time.perf_counter() + 1
        return lambda: time.perf_counter() > end

    def change(**settings: float) -> None:
        session.change("", replace(session.shoot.settings, **settings))  # type: ignore[arg-type]

    def apply_to_all() -> None:
        change(noise_offset=2)
        session.select_all()
        session.apply_to_selection()

    def is_on_screen() -> bool:
        return bool(canvas.layers) and not canvas.tiles.is_busy

    phase("Open, while torch loads", is_on_screen, partial(window.opener.open, [folder / "first.jpg"]))
    phase("Restore", is_idle)
    phase("Go to 100%", is_on_screen, window.viewer.show_actual_size)
    phase("Restore the view after a change", view_is_restored, partial(change, noise=20))
    phase("Pan while restoring", for_a_second(), act=pan)
    phase("Zoom while restoring", for_a_second(), act=lambda: canvas.zoom_by(0.97))
    phase("Finish", is_idle)

    canvas.fit()
    phase("Take the brush", is_idle, window.viewer.painting.click)
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=canvas.rect().center())
    phase("Paint", for_a_second(), act=paint)
    phase("Show the end of the stroke", is_on_screen)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton)
    window.viewer.painting.click()
    phase("Save", is_idle, partial(window.saver.save, folder / "result.jpg"))

    phase(
        f"List {_SHOOT:,} photos",
        lambda: not session.is_busy,
        partial(window.opener.open, [folder / "shoot"]),
    )
    phase("Restore one, and the next ahead", is_idle)
    phase("Step to the next", view_is_restored, partial(session.step, 1))
    bar = window.filmstrip.horizontalScrollBar()
    phase("Scroll the filmstrip", for_a_second(), act=lambda: bar.setValue(bar.value() + 400))
    phase("Select all, and apply the settings", for_a_second(), apply_to_all)
    window.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=24)
    parser.add_argument("--drive", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.drive:
        drive(Path(given.drive[0]), float(given.drive[1]))
        return
    from PIL import Image

    from pictures import noisy_photo

    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(noisy_photo(given.megapixels)).save(photo := Path(folder, "first.jpg"), quality=92)
        Path(folder, "shoot").mkdir()
        for index in range(_SHOOT):
            if index % 1000 == 0:  # NTFS allows a file 1,023 links
                source = shutil.copy(photo, f"{folder}/{index}.jpg")
            Path(folder, "shoot", f"{index}.jpg").hardlink_to(source)
        command = [sys.executable, __file__, "--drive", folder, str(time.time())]
        subprocess.run(command, env={**os.environ, "GRAINLESS_HOME": folder}, check=True)


if __name__ == "__main__":
    main()
