"""Starting sooner. These change the whole process, so they are for the program and not the library."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_LARGE_LIBRARIES = {"torch": "lib/libtorch_cpu.so", "llvmlite": "binding/libllvmlite.so"}
# Running a network needs none of them, and they are a third of torch's import. Until the first two are
# loaded, torch.Generator() fails.
_UNUSED_IN_TORCH = (
    "torch._meta_registrations",
    "torch.export",
    "torch.distributions",
    "torch.masked",
    "torch.optim",
    "torch.profiler",
    "torch.quantization",
)

_MALLOC_TRIM_THRESHOLD, _MALLOC_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """glibc would hand each tile's arrays back to the system, and fresh pages cost as much as using them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(_MALLOC_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_MALLOC_TRIM_THRESHOLD, 128 << 20)


def load_large_libraries() -> None:
    """Call it on another thread. An import holds the GIL while a library loads, and this does not."""
    if sys.platform == "linux":
        for package, library in _LARGE_LIBRARIES.items():
            spec = find_spec(package)
            assert spec and spec.origin
            ctypes.CDLL(None).dlopen(bytes(Path(spec.origin).parent / library), os.RTLD_NOW)


class _Deferred(ModuleType):
    """Stands in for a module until it is used. importlib's LazyLoader would load on `from … import`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__path__":
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


@contextmanager
def loading() -> Iterator[None]:
    """For importing torch to run networks, and not to train them.

    Walking its objects for cycles, then and at exit, would take half a second.
    """
    if "torch" not in sys.modules:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's. Each core has a tile already.
        sys.modules.update({name: _Deferred(name) for name in _UNUSED_IN_TORCH})
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()
