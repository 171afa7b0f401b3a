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

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "packaging" / "pins"

_TORCH_INDEX = "https://download.pytorch.org/whl/"
_QT_PARTS = ("plugins/platforms/libqxcb.so", "lib/libQt6Widgets.so.6")
_DEBIAN_NAMES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
}


def say(message: str) -> None:
    print(f"Grainless: {message}", file=sys.stderr, flush=True)


def ensure_environment(
    folder: Path, groups: Sequence[str], cuda: bool | None = None, editable: bool = True
) -> Path:
    """The Python of an environment in `folder` that has Grainless and these groups of pins.

    With `cuda` None, torch is the CUDA build if the machine has NVIDIA's driver.
    """
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamps = {group: folder / f"grainless-{group}.stamp" for group in groups}
    stale = [
        g
        for g in groups
        if not (python.exists() and stamps[g].exists() and stamps[g].read_text() == _stamp(g))
    ]
    if not stale:
        return python
    if not (python.exists() and any(python.parent.glob("pip*"))):
        _create(folder)
    pip = [str(python), "-m", "pip", "install", "--disable-pip-version-check"]
    for group in stale:
        if group == "program":
            _install_torch(pip, bool(shutil.which("nvidia-smi")) if cuda is None else cuda)
        say(f"installing the {group} libraries listed in {PINS / group}.txt")
        run([*pip, "-r", str(PINS / f"{group}.txt")])
        if group == "program":
            run([*pip, "--no-deps", *["-e"] * editable, str(ROOT)])
        stamps[group].write_text(_stamp(group))
    return python


def _stamp(group: str) -> str:
    files = (PINS / f"{group}.txt", ROOT / "pyproject.toml")
    return hashlib.sha256(b"".join([bytes(ROOT), *(file.read_bytes() for file in files)])).hexdigest()


def _create(folder: Path) -> None:
    # Debian and Ubuntu package this part of Python separately.
    package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
    if find_spec("ensurepip") is None and not _install_system("Python's venv module", [package], []):
        sys.exit(1)
    say(f"creating {folder}")
    run([sys.executable, "-m", "venv", str(folder)])


def _install_torch(pip: list[str], cuda: bool) -> None:
    """PyPI's torch is the CUDA build on Linux, at several GB, and the CPU build elsewhere."""
    (pin,) = re.findall(r"(?m)^torch==\S+", (PINS / "program.txt").read_text())
    build = {("linux", False): "cpu", ("win32", True): "cu130"}.get((sys.platform, cuda))
    if build:
        say(f"installing {pin}+{build}")
        command = [*pip, "--no-deps", f"{pin}+{build}"]
        if subprocess.run(command, capture_output=True).returncode:
            run([*command, "--index-url", _TORCH_INDEX + build])


def run(command: list[str]) -> None:
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit(f"Grainless: this failed, so the set-up is not complete: {shlex.join(command)}")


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
    return _DEBIAN_NAMES.get(library, name + "-" * name[-1].isdigit() + version)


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
    line = " && ".join("sudo " * (not is_root) + shlex.join(step) for step in steps)
    say(f"this system lacks {what}. {'Running' if is_root else 'To install, run'}:\n\n    {line}\n")
    quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return is_root and [subprocess.call(step, stdout=sys.stderr, env=quiet) for step in steps][-1] == 0
