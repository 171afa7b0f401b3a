# The one PyInstaller recipe for every system. packaging/build.py runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

import grainless
import grainless_resources

reader = QImageReader(str(grainless_resources.ICON))
reader.setScaledSize(QSize(512, 512))
icon = str(Path(workpath) / "icon.png")
reader.read().save(icon)

analysis = Analysis(
    [str(Path(SPECPATH) / "entry.py")],
    datas=collect_data_files("grainless_resources"),
    hiddenimports=[*collect_submodules("grainless"), "_libvips", "_cffi_backend"],
    excludes=["setuptools", "tkinter", "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtNetwork"],
)
# torch ships its own tests and the means to compile extensions.
unused = tuple(str(Path("torch") / part) for part in ("test", "include", "share", "bin/test", "bin/protoc", "lib/libtorchbind_test", "lib/libjitbackend_test"))
unused += (str(Path("PySide6/Qt/translations")), str(Path("PySide6/translations")))  # the window is in English
analysis.binaries = [entry for entry in analysis.binaries if not entry[0].startswith(unused)]
analysis.datas = [entry for entry in analysis.datas if not entry[0].startswith(unused)]
# PyInstaller's set-up of Qt becomes a module, which entry.py imports if it is needed.
(qt_hook,) = [entry for entry in analysis.scripts if entry[0] == "pyi_rth_pyside6"]
analysis.scripts.remove(qt_hook)
analysis.pure.append((*qt_hook[:2], "PYMODULE"))

archive = PYZ(analysis.pure)
consoles = {"grainless": sys.platform == "linux"}
if sys.platform == "win32":
    consoles["grainless-console"] = True
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=None if sys.platform == "linux" else icon)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="grainless")
if sys.platform == "darwin":
    BUNDLE(folder, name="Grainless.app", icon=icon, version=grainless.__version__, bundle_identifier="org.grainless.Grainless")
