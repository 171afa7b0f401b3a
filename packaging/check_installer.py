"""Tests the Windows installer: it installs, runs and uninstalls. Use a machine without Grainless."""

import os
import subprocess
import sys
import tempfile
import winreg
from pathlib import Path

from check import bare_environment
from grainless.files.formats import SUFFIXES

assert sys.platform == "win32"  # which tells mypy too

_LISTING = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Grainless"
_JPEG_PROGRAMS = r"Software\Classes\.jfif\OpenWithProgids"
_SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Grainless.lnk")


def registry_value(key: str, name: str = "") -> str | None:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return str(winreg.QueryValueEx(opened, name)[0])
    except FileNotFoundError:
        return None


def offered_suffixes() -> tuple[str, ...]:
    return tuple(
        suffix
        for suffix in SUFFIXES
        if registry_value(rf"Software\Classes\{suffix}\OpenWithProgids", "Grainless.Photo") is not None
    )


def check_installer(installer: Path, work: Path) -> None:
    assert registry_value(_LISTING, "DisplayName") is None, "Grainless is installed here already"
    folder = work / "my programs é"
    folder.mkdir()
    (folder / "mine.jpg").touch()
    others = winreg.CreateKey(winreg.HKEY_CURRENT_USER, _JPEG_PROGRAMS)
    winreg.SetValueEx(others, "Another.Program", 0, winreg.REG_SZ, "")
    # NSIS takes the rest of the line as the folder, without quotes.
    subprocess.run(f'"{installer}" /S /D={folder}', check=True)
    assert _SHORTCUT.exists() and offered_suffixes() == SUFFIXES
    opening = registry_value(r"Software\Classes\Grainless.Photo\shell\open\command")
    assert opening == f'"{folder / "grainless.exe"}" "%1"'
    subprocess.run([folder / "grainless-console.exe", "models"], env=bare_environment(work), check=True)

    # With _?= the uninstaller stays where it is, and can be waited for.
    subprocess.run(f"{registry_value(_LISTING, 'UninstallString')} /S _?={folder}", check=True)
    assert {path.name for path in folder.iterdir()} - {"uninstall.exe"} == {"mine.jpg"}
    assert not _SHORTCUT.exists() and not offered_suffixes()
    winreg.DeleteValue(others, "Another.Program")  # which fails if the uninstaller took it
    assert registry_value(_LISTING, "DisplayName") is None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        check_installer(Path(sys.argv[1]).resolve(), Path(temporary))
