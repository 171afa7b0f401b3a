"""Loading torch and a model in the background, without stalling the window."""

import _imp
from importlib import import_module

import numpy as np

import grainless
from grainless_app.startup import load_large_libraries


def warm_up() -> None:
    """Call it on a worker's thread."""
    for name in ("opening", "jpeg"):  # first, so that a photo shows sooner
        import_module(f"grainless.files.{name}")
    # The system loads one library at a time, and an import that waits for its turn holds the GIL.
    # One that waits for the import lock does not.
    _imp.acquire_lock()
    try:
        load_large_libraries()
    finally:
        _imp.release_lock()
    grainless.restore(np.zeros((8, 8), np.uint8))
