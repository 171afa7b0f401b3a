"""Setting up a virtual environment with the pinned versions. It uses the standard library alone."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import torch_builds

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "packaging" / "pins"
PYTHONS = [(3, 11), (3, 12), (3, 13), (3, 14)]
"""The versions for which every pin has a wheel."""

_NEEDS = f"a 64-bit Python 3.{PYTHONS[0][1]} to 3.{PYTHONS[-1][1]}"
_ADVICE = f"Set-up needs the internet, and {_NEEDS} on Linux, x86-64 Windows or an Apple silicon Mac."
_TORCH_ON_PYPI = {"linux": "cu130"}
"""Elsewhere, PyPI has the build for the CPU."""
_TORCH_INDEX = "https://download.pytorch.org/whl/"
_QT_PARTS = ("plugins/platforms/libqxcb.so", "lib/libQt6Widgets.so.6")
_DEBIAN_NAMES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
}


def say(message: str) -> None:
    print(f"Grainless: {message}", file=sys.stderr, flush=True)


def ensure_environment(folder: Path, groups: Sequence[str], torch_build: str | None = None) -> Path:
    """The Python of an environment in `folder` that has Grainless and these groups of pins.

    With no `torch_build` named, torch is the build that suits this machine.
    """
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamps = {group: folder / f"grainless-{group}.stamp" for group in groups}
    if python.exists() and all(_is_current(stamps[group], group, python) for group in groups):
        return python
    is_new = not _is_usable(python)
    if is_new:
        _check_python()
    try:
        if is_new:
            say(f"creating {folder}")
            run([sys.executable, "-m", "venv", "--clear", str(folder)])
        pip = [str(python), "-m", "pip", "install", "--disable-pip-version-check"]
        for group in groups:
            if not _is_current(stamps[group], group, python):
                if group == "program":
                    _install_program(pip, torch_build or _torch_build_here())
                else:
                    _install_pins(pip, group)
                stamps[group].write_text(_stamp(group, python))
            is_new = False
    finally:
        if is_new:  # the next run may be with another Python, which must not inherit this one
            shutil.rmtree(folder, ignore_errors=True)
    return python


def _is_current(stamp: Path, group: str, python: Path) -> bool:
    return stamp.exists() and stamp.read_text() == _stamp(group, python)


def _stamp(group: str, python: Path) -> str:
    """It changes with the pins, when the checkout moves, and when the system's Python is replaced."""
    files = (PINS / f"{group}.txt", ROOT / "pyproject.toml")
    parts = [bytes(ROOT), bytes(python.resolve()), *(file.read_bytes() for file in files)]
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _is_usable(python: Path) -> bool:
    """Whether it runs, is of a version that the pins suit, and has pip or can be given it."""
    test = f"import sys; sys.exit(sys.version_info[:2] not in {PYTHONS})"
    return (
        python.exists()
        and _succeeds([str(python), "-c", test])
        and (_succeeds([str(python), "-c", "import pip"]) or _succeeds([str(python), "-m", "ensurepip"]))
    )


def _succeeds(command: list[str]) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def _check_python() -> None:
    """Stop, saying what to install, unless this Python can make the environment."""
    version, newest = (f"{major}.{minor}" for major, minor in (sys.version_info[:2], PYTHONS[-1]))
    if sys.version_info[:2] not in PYTHONS:
        launcher = f"py -{newest}" if sys.platform == "win32" else f"python{newest}"
        sys.exit(
            f"Grainless: this is Python {version}, and the libraries need "
            f"{_NEEDS}. Install Python {newest}, and run: {launcher} {sys.argv[0]}"
        )
    # Debian and Ubuntu package this part of Python separately.
    package = f"python{version}-venv"
    if find_spec("ensurepip") is None and not _install_system("Python's venv module", [package], []):
        sys.exit(1)


def _torch_build_here() -> str:
    build, obstacle = torch_builds.build_for(torch_builds.best_card())
    if obstacle:
        say(f"{obstacle} The CPU will do the work. To choose again, delete .venv.")
    return build


def _install_program(pip: list[str], torch_build: str) -> None:
    pins = PINS / "program.txt"
    (pin,) = re.findall(r"(?m)^torch==\S+", pins.read_text())
    say(f"installing {pin} for {torch_build}")
    with_pins = [*pip, "--only-binary=:all:", "--constraint", str(pins)]
    if torch_build == _TORCH_ON_PYPI.get(sys.platform, torch_builds.CPU):
        run([*with_pins, pin], _ADVICE)
    elif not _succeeds([*with_pins, f"{pin}+{torch_build}"]):  # which pip finds if it has a copy or a mirror
        run([*with_pins, f"{pin}+{torch_build}", "--extra-index-url", _TORCH_INDEX + torch_build], _ADVICE)
    # The list is complete. spandrel would add torchvision, which is large and which nothing here imports.
    _install_pins([*pip, "--no-deps"], "program")
    run([*pip, "--no-deps", "--editable", str(ROOT)])


def _install_pins(pip: list[str], group: str) -> None:
    say(f"installing the {group} libraries listed in {PINS / group}.txt")
    run([*pip, "--no-warn-conflicts", "--requirement", str(PINS / f"{group}.txt")], _ADVICE)


def run(command: list[str], advice: str = "") -> None:
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit(f"Grainless: this failed: {shlex.join(command)}\n{advice}".strip())


def ensure_qt_libraries(folder: Path) -> bool:
    """Whether Linux has the system libraries that Qt needs for a window."""
    parts = [
        str(path) for part in _QT_PARTS for path in folder.glob(f"lib/*/site-packages/PySide6/Qt/{part}")
    ]
    if sys.platform != "linux" or not parts:
        return True
    listing = subprocess.run(["ldd", *parts], capture_output=True, text=True).stdout
    missing = sorted(set(re.findall(r"(\S+) => not found", listing)))
    debian = sorted({debian_package(library) for library in missing})
    return not missing or _install_system(
        "libraries that Qt needs", debian, [f"{library}()(64bit)" for library in missing]
    )


def ensure_programs(packages: dict[str, str]) -> bool:
    """Whether Linux has these programs, each given with its Debian package."""
    missing = [program for program in packages if not shutil.which(program)]
    debian, paths = [packages[program] for program in missing], [f"/usr/bin/{program}" for program in missing]
    return not missing or _install_system(" and ".join(missing), debian, paths)


def debian_package(library: str) -> str:
    """By Debian's naming rule: libxcb-cursor.so.0 is in libxcb-cursor0, libdbus-1.so.3 in libdbus-1-3."""
    name, _, version = library.lower().partition(".so.")
    return _DEBIAN_NAMES.get(library, f"{name}-{version}" if name[-1].isdigit() else name + version)


def _install_system(what: str, debian: list[str], provided: list[str]) -> bool:
    """Print the line that installs them, and run it if this is root already.

    `provided` names them as RPM does.
    """
    if shutil.which("apt-get"):
        steps = [["apt-get", "update"], ["apt-get", "install", "-y", *debian]]
    elif installer := next(filter(shutil.which, ("dnf", "zypper")), None):
        steps = [[installer, "install", "-y", *provided]]
    else:
        say(f"this system lacks {what}. Install the packages that hold: {' '.join(provided or debian)}")
        return False
    is_root = os.geteuid() == 0
    line = " && ".join(shlex.join(step if is_root else ["sudo", *step]) for step in steps)
    say(f"this system lacks {what}. {'Running' if is_root else 'To install, run'}:\n\n    {line}\n")
    quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return is_root and [subprocess.call(step, stdout=sys.stderr, env=quiet) for step in steps][-1] == 0
