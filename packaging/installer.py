"""Writes the script from which NSIS makes the Windows installer: installer.py FOLDER NAME."""

import sys
from pathlib import Path

import grainless
from grainless.files.formats import SUFFIXES
from icon import write_icon


def write_script(out: Path, name: str) -> None:
    """`out` holds the built folder, and gets installer.nsi, which makes `name`."""
    write_icon(out / "grainless.ico")
    size = sum(file.stat().st_size for file in (out / "grainless").rglob("*"))
    lines = [
        f'!define VERSION "{grainless.__version__}"',
        f'!define INSTALLER "{name}"',
        f"!define KILOBYTES {size // 1024}",
        "!macro ForEachSuffix ACTION",
        *(f'  !insertmacro ${{ACTION}} "{suffix}"' for suffix in SUFFIXES),
        "!macroend",
        Path(__file__).with_suffix(".nsi").read_text("utf-8"),
    ]
    (out / "installer.nsi").write_text("\n".join(lines), "utf-8")


if __name__ == "__main__":
    write_script(Path(sys.argv[1]), sys.argv[2])
