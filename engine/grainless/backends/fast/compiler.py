"""Compiling a function for a processor, and keeping its machine code for the next run."""

import ctypes
import hashlib
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import platformdirs
from llvmlite import binding

from grainless.backends.fast.code import INTEGER, Code
from grainless.core.errors import GrainlessError
from grainless.files.writing import write_atomically


def _host_features() -> tuple[str, ...]:
    return tuple(binding.get_host_cpu_features().flatten().split(","))


@dataclass(frozen=True)
class Processor:
    lanes: int
    """How many floats a vector register holds."""
    registers: int
    name: str = field(default_factory=binding.get_host_cpu_name)
    features: tuple[str, ...] = field(default_factory=_host_features, repr=False)
    """As LLVM writes them, such as "+avx2"."""

    @classmethod
    def host(cls) -> "Processor":
        features = _host_features()
        if "+avx512f" in features:
            return cls(16, 32)
        if "+avx" in features:
            return cls(8, 16)
        return cls(4, 16 if "+sse2" in features else 32)


def compiled_function(
    processor: Processor, name: str, parameters: Mapping[str, Any], write: Callable[[Code], None]
) -> Callable[..., None]:
    """The function that `write` writes, which is called only if its code has not been kept.

    It releases the GIL while it runs.
    """
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        processor.name, ",".join(processor.features), jit=True
    )
    path, code = _cache_path(processor, name), Code(processor.lanes, parameters)
    if (kept := _read(path)) is None:
        write(code)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(code.finish()), machine)
    engine.set_object_cache(lambda _, made: _keep(path, made), lambda _: kept)
    engine.finalize_object()
    types = (ctypes.c_int64 if type is INTEGER else ctypes.c_void_p for type in parameters.values())
    function: Any = ctypes.CFUNCTYPE(None, *types)(engine.get_function_address("run"))
    function.engine = engine  # which owns the machine code
    compiled: Callable[..., None] = function
    return compiled


def _cache_path(processor: Processor, name: str) -> Path:
    home = os.environ.get("GRAINLESS_HOME")
    folder = Path(home, "cache") if home else platformdirs.user_cache_path("grainless", appauthor=False)
    key = repr((__file__, processor, processor.features))
    return folder / "code" / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


@cache
def _origin() -> bytes:
    """Changes with whatever writes the code. A packaged program has no sources, but is itself new."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    program = Path(sys.executable).stat() if getattr(sys, "frozen", False) else None
    return b"".join(sources) + repr((llvmlite.__version__, program and program.st_mtime_ns)).encode()


def _signed(code: bytes) -> bytes:
    return hashlib.sha256(_origin() + code).digest() + code


def _read(path: Path) -> bytes | None:
    """None if the file is missing, damaged or out of date."""
    with suppress(OSError):
        data = path.read_bytes()
        if data == _signed(code := data[hashlib.sha256().digest_size :]):
            return code
    return None


def _keep(path: Path, code: bytes) -> None:
    with suppress(GrainlessError):  # then the next run compiles it again
        write_atomically(path, _signed(code))
