"""Loading torch and a model in the background, without stalling the window."""

import ctypes
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import grainless

_LARGE_LIBRARIES = {"torch": "lib/libtorch_cpu.so", "llvmlite": "binding/libllvmlite.so"}


def warm_up() -> None:
    """Call it on a worker's thread."""
    import_module("grainless.files.opening")  # first, so that a photo shows sooner
    if sys.platform == "linux":
        # An import holds the GIL while a library loads. A call through ctypes does not.
        for package, library in _LARGE_LIBRARIES.items():
            spec = find_spec(package)
            assert spec and spec.origin
            ctypes.CDLL(None).dlopen(bytes(Path(spec.origin).parent / library), os.RTLD_NOW)
    grainless.restore(np.zeros((8, 8), np.uint8))
