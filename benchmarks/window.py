"""Times the window on a large photo: its start, its answer to a change, and its longest stalls."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path


def drive(photo: Path, launched: float) -> None:
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtWidgets import QApplication

    from grainless_app.window.start import open_window

    application = QApplication([])
    window = open_window([])
    window.resize(1600, 900)
    application.processEvents()
    print(f"Window up in {time.time() - launched:.2f} s; torch loaded: {'torch' in sys.modules}")
    session, canvas = window.session, window.stage.canvas

    def phase(name: str, is_over: Callable[[], object], act: Callable[[], object] = tuple) -> None:
        """Run the event loop, doing `act` sixty times a second."""
        loop, ticks = QEventLoop(), [time.perf_counter()]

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

    def view_is_restored() -> bool:
        result = session.result
        waiting = (
            [t for t in result.restoration.tiles if t not in result.done] if result else [session.in_view]
        )
        return not any((tile & session.in_view).area for tile in waiting) and not canvas.tiles.is_busy

    def for_a_second() -> Callable[[], bool]:
        end = time.perf_counter() + 1
        return lambda: time.perf_counter() > end

    window.files.open([photo])
    phase("Open, while torch loads", lambda: session.original and not canvas.tiles.is_busy)
    phase("Start restoring", lambda: session.result and session.result.done)
    phase("Restore the rest", lambda: not window.is_busy)
    window.stage.show_actual_size()
    session.change(replace(session.settings, noise=20))
    phase("Restore the view at 100% after a change", view_is_restored)
    phase("Pan while restoring", for_a_second(), lambda: (canvas.viewport.pan(-25, -10), canvas.zoom_by(1)))  # type: ignore[func-returns-value]
    phase("Zoom while restoring", for_a_second(), lambda: canvas.zoom_by(0.97))
    phase("Finish", lambda: not window.is_busy)
    window.files.save(photo.with_name("result.jpg"))
    phase("Export", lambda: not window.is_busy)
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
        Image.fromarray(noisy_photo(given.megapixels)).save(photo := f"{folder}/photo.jpg", quality=92)
        command = [sys.executable, __file__, "--drive", photo, str(time.time())]
        subprocess.run(command, env={**os.environ, "GRAINLESS_HOME": folder}, check=True)


if __name__ == "__main__":
    main()
