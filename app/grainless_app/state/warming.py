"""Loading torch and a model in the background, without stalling the window."""

from importlib import import_module

import numpy as np

import grainless
from grainless_app.startup import load_large_libraries


def warm_up() -> None:
    """Call it on a worker's thread."""
    import_module("grainless.files.opening")  # first, so that a photo shows sooner
    load_large_libraries()
    grainless.restore(np.zeros((8, 8), np.uint8))
