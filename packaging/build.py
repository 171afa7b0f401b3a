"""Builds the packaged executable in a clean environment, tests it, and archives it."""

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import bootstrap

HERE = Path(__file__).resolve().parent
_STRIPPED = (
    "torch/lib/libtorch_cpu.so",
    "torch/lib/libtorch_python.so",
    "llvmlite/binding/libllvmlite.so",
    "libpython3*",
)


def build(out: Path, cuda: bool) -> Path:
    folder = out / "grainless"
    if folder.exists() and not (folder / "_internal").is_dir():
        sys.exit(f"{folder} exists, and is not an earlier build. Choose another --out.")
    with tempfile.TemporaryDirectory() as work:
        environment = Path(work, "environment")
        python = bootstrap.ensure_environment(
            environment, ["program", "build"], "cu130" if cuda else "cpu", False
        )
        if not bootstrap.ensure_qt_libraries(environment):
            sys.exit(1)
        bootstrap.say("building")
        places = ["--distpath", str(out), "--workpath", str(Path(work, "pyinstaller"))]
        bootstrap.run(
            [
                str(python),
                "-m",
                "PyInstaller",
                "--noconfirm",
                "--log-level=WARN",
                *places,
                str(HERE / "grainless.spec"),
            ]
        )
        if sys.platform == "linux":  # these alone: stripping breaks the libraries that wheels have patched
            bootstrap.run(
                ["strip", *(str(file) for name in _STRIPPED for file in folder.glob(f"_internal/{name}"))]
            )
        shipped = out / "Grainless.app" if sys.platform == "darwin" else folder
        papers = shipped / "Contents/Resources" if sys.platform == "darwin" else folder
        _add_papers(papers, environment)
        bootstrap.say("testing what was built")
        program = folder / ("grainless-console.exe" if sys.platform == "win32" else "grainless")
        bootstrap.run([str(python), str(HERE / "check.py"), str(program)])
    name = "-".join(["grainless", platform.system().lower(), platform.machine().lower(), *["cuda"] * cuda])
    if sys.platform == "darwin":  # adding the papers broke the bundle's seal
        subprocess.run(["codesign", "--force", "--sign", "-", shipped], check=True)
    return Path(
        shutil.make_archive(str(out / name), "zip" if sys.platform == "win32" else "gztar", out, shipped.name)
    )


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
    parser.add_argument("--cuda", action="store_true", help="build the large variant for NVIDIA GPUs")
    given = parser.parse_args()
    if sys.platform == "linux" and not bootstrap.ensure_programs(
        {"Xvfb": "xvfb", "xdotool": "xdotool", "strip": "binutils"}
    ):
        sys.exit(1)
    print(build(given.out.resolve(), given.cuda))


if __name__ == "__main__":
    main()
