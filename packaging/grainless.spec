# The one PyInstaller recipe for every system. packaging/build.py runs it.
import sys
from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

import grainless
from grainless.files.formats import SUFFIXES

sys.path.insert(0, SPECPATH)
from icon import write_icon

UNUSED_MODULES = [
    *("PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick"),
    *("fsspec", "networkx", "pydoc_data", "readline", "setuptools", "tkinter", "torchvision"),
]
UNUSED_FILES = [
    # torch ships its own tests, and the means to compile extensions.
    *("torch/test/*", "torch/include/*", "torch/share/*", "torch/bin/*[tT]est*", "torch/bin/protoc*"),
    *("torch/lib/*_test.*", "torch/lib/libaoti_custom_ops.*", "torch/lib/libbackend_with_compiler.*"),
    # These are in the executable as bytecode. The rest of torch keeps its source too, since it reads some.
    *(f"torch/{part}/*.py" for part in ("_dynamo", "_functorch", "_inductor", "ao", "distributed", "onnx", "testing")),
    # The window is in English, is on a desktop, and draws without OpenGL.
    *("PySide6/*translations/*", "PySide6/opengl32sw.dll", "PySide6/*plugins/generic/*"),
    *("*[eE]gl[fF][sS]*", "*libqvnc.so", "*libQt6Network.so*", "libgssapi_krb5.so*", "libkrb5*"),
    "libmvec.so*",  # a part of glibc, which must match the user's own
]

analysis = Analysis(
    [str(Path(SPECPATH, "entry.py"))],
    datas=collect_data_files("grainless_resources"),
    hiddenimports=[
        *collect_submodules("grainless"),
        *collect_submodules("grainless_app.commands"),
        "_libvips",
        "_cffi_backend",
    ],
    hookspath=[str(Path(SPECPATH, "hooks"))],
    excludes=UNUSED_MODULES,
)


def used(entries):
    """torch reads the source of every config.py as it imports it."""
    return [
        (name, *rest)
        for name, *rest in entries
        if name.endswith("config.py") or not any(fnmatch(name, unused) for unused in UNUSED_FILES)
    ]


# PyInstaller's set-up of Qt becomes a module, which entry.py imports if it is needed.
(qt_hook,) = [entry for entry in analysis.scripts if entry[0] == "pyi_rth_pyside6"]
analysis.scripts.remove(qt_hook)
analysis.pure.append((*qt_hook[:2], "PYMODULE"))

icon_name = {"win32": "grainless.ico", "darwin": "grainless.icns"}.get(sys.platform)
icon = icon_name and write_icon(Path(workpath, icon_name))
archive = PYZ(analysis.pure)
consoles = {"grainless": sys.platform == "linux"}
if sys.platform == "win32":
    consoles["grainless-console"] = True
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, used(analysis.binaries), used(analysis.datas), name="grainless")

if sys.platform == "darwin":
    offered = {"CFBundleTypeRole": "Viewer", "LSHandlerRank": "Alternate"}
    endings = [suffix.removeprefix(".") for suffix in SUFFIXES]
    documents = [
        {"CFBundleTypeName": "Photo", "CFBundleTypeExtensions": endings, **offered},
        {"CFBundleTypeName": "Folder", "LSItemContentTypes": ["public.folder"], **offered},
    ]
    BUNDLE(
        folder,
        name="Grainless.app",
        icon=icon,
        version=grainless.__version__,
        bundle_identifier="org.grainless.Grainless",
        info_plist={"CFBundleDocumentTypes": documents},
    )
