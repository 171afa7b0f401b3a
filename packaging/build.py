"""Builds the packaged executable in a clean environment, tests it, and archives it."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import bootstrap
import torch_builds

HERE = Path(__file__).resolve().parent
_STRIPPED = (
    "torch/lib/libtorch_cpu.so",
    "torch/lib/libtorch_python.so",
    "llvmlite/binding/libllvmlite.so",
    "libpython3*",
    "python3*/lib-dynload/*.so",
    "imagecodecs/*.so",
    "PIL/*.so",
)


def build(out: Path, work: Path, torch_build: str) -> Path:
    """The archive. The environment in `work` is used again if it is up to date."""
    folder = out / "grainless"
    if folder.exists() and not (folder / "_internal").is_dir():
        sys.exit(f"{folder} exists, and is not an earlier build. Choose another --out.")
    environment = work / f"environment-{torch_build}"
    python = str(bootstrap.ensure_environment(environment, ["program", "build"], torch_build))
    if not bootstrap.ensure_qt_libraries(environment):
        sys.exit(1)

    bootstrap.say("building")
    places = ["--distpath", str(out), "--workpath", str(work / "pyinstaller")]
    options = ["--noconfirm", "--log-level=WARN", *places]
    bootstrap.run([python, "-m", "PyInstaller", *options, str(HERE / "grainless.spec")])
    if sys.platform == "linux":  # these alone: stripping breaks some libraries that wheels have patched
        bootstrap.run(
            ["strip", *(str(file) for name in _STRIPPED for file in folder.glob(f"_internal/{name}"))]
        )
    shipped = out / "Grainless.app" if sys.platform == "darwin" else folder
    _add_papers(shipped / "Contents/Resources" if sys.platform == "darwin" else folder, environment)
    if sys.platform == "darwin":  # adding the papers broke the bundle's seal
        bootstrap.run(["codesign", "--force", "--sign", "-", str(shipped)])

    bootstrap.say("testing what was built")
    bootstrap.run([python, str(HERE / "check.py"), str(folder)])

    bootstrap.say("packing it")
    name = f"grainless-{platform.system()}-{platform.machine()}".lower()
    if torch_build != torch_builds.CPU:
        name += f"-{torch_build}"
    if sys.platform == "win32":
        bootstrap.run([python, str(HERE / "installer.py"), str(out), f"{name}-setup.exe"])
        _make_installer(out / "installer.nsi")
    archive_format = "zip" if sys.platform == "win32" else "gztar"
    return Path(shutil.make_archive(str(out / name), archive_format, out, shipped.name))


def _make_installer(script: Path) -> None:
    usual_place = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")
    if makensis := shutil.which("makensis") or shutil.which("makensis", path=usual_place):
        bootstrap.run([makensis, "-V2", str(script)])
    else:
        bootstrap.say(f"NSIS is not installed. To make the installer, run its makensis on {script}")


def _add_papers(folder: Path, environment: Path) -> None:
    """The manual, the licences and notices, and on Linux the desktop entry."""
    shutil.copytree(bootstrap.ROOT / "docs", folder / "manual/docs")
    (folder / "manual/packaging").mkdir()
    for name in ("README.md", "CHANGELOG.md", "LICENSE", "packaging/NOTICES.md"):
        shutil.copy(bootstrap.ROOT / name, folder / "manual" / name)
    for source in (bootstrap.ROOT / "LICENSE", HERE / "NOTICES.md"):
        shutil.copy(source, folder)
    for record in environment.rglob("site-packages/*.dist-info"):
        for text in record.rglob("*"):
            if text.is_file() and any(
                word in text.name.upper() for word in ("LICEN", "COPYING", "NOTICE", "METADATA")
            ):
                target = folder / "licences" / record.stem / text.relative_to(record)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(text, target)
    if sys.platform == "linux":
        shutil.copy(HERE / "grainless.desktop", folder)
        shutil.copy(bootstrap.ROOT / "resources/grainless_resources/icon.svg", folder / "grainless.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("dist"), metavar="DIR")
    parser.add_argument(
        "--cuda",
        nargs="?",
        choices=torch_builds.CUDA_BUILDS,
        const="cu130",
        help="build the large variant for NVIDIA GPUs: cu130, or cu126 for older cards and drivers",
    )
    parser.add_argument(
        "--work", type=Path, metavar="DIR", help="keep the environment here, for the next build"
    )
    given = parser.parse_args()
    if sys.platform == "linux" and not bootstrap.ensure_programs(
        {"Xvfb": "xvfb", "xdotool": "xdotool", "strip": "binutils"}
    ):
        sys.exit(1)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(given.work or temporary).resolve()
        print(build(given.out.resolve(), work, given.cuda or torch_builds.CPU))


if __name__ == "__main__":
    main()
