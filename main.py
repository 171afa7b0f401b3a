"""Starts Grainless from a checkout, setting up `.venv` first if it has to.

python3 main.py [PHOTO...]     the window
python3 main.py COMMAND ...    a command, such as restore
python3 main.py --test [...]   the tests, with any options for pytest
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is the one file that an old Python reaches
        sys.exit("Grainless needs Python 3.11 to 3.14.")
    sys.path.insert(0, str(ROOT / "packaging"))
    import bootstrap

    arguments = sys.argv[1:]
    testing = arguments[:1] == ["--test"]
    python = bootstrap.ensure_environment(
        ROOT / ".venv", ["program", "development"] if testing else ["program"]
    )
    if not bootstrap.ensure_qt_libraries(ROOT / ".venv") and not (
        arguments or "WAYLAND_DISPLAY" in os.environ
    ):
        return 1
    if testing:
        return subprocess.call([python, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    command = [str(python), "-P", "-m", "grainless_app", *arguments]
    if sys.platform != "win32":
        os.execv(python, command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
