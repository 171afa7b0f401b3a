"""Choosing where networks run."""

from collections.abc import Callable

import torch

from grainless.core.errors import GrainlessError

CPU = torch.device("cpu")


def choose_device(choice: str = "auto") -> torch.device:
    """On "auto": CUDA when present, then Apple's MPS, then the CPU."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if choice == "auto":
        return torch.device(next(name for name, is_present in present.items() if is_present()))
    if not present[choice]():
        raise GrainlessError(f"No {choice.upper()} device is available. Choose the device auto or cpu.")
    return torch.device(choice)


def is_out_of_memory(error: Exception) -> bool:
    # MPS, and torch on the CPU, raise a plain RuntimeError.
    said = str(error).lower()
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(sign in said for sign in signs)
