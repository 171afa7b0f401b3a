"""Which build of torch suits this machine's NVIDIA card and driver. It uses the standard library alone."""

import re
import subprocess
from typing import NamedTuple


class CudaBuild(NamedTuple):
    capabilities: range
    """The compute capabilities that it has kernels for, times ten."""
    oldest_driver: int


CPU = "cpu"
# Newest first. These go with the pinned torch, which lists them in torch.cuda.PYTORCH_RELEASES_CODE_CC.
CUDA_BUILDS = {
    "cu130": CudaBuild(range(75, 130), 580),
    "cu126": CudaBuild(range(50, 100), 528),
}
_QUERY = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]


class Card(NamedTuple):
    capability: int
    driver: int


def best_card() -> Card | None:
    """The newest NVIDIA card with a working driver."""
    try:
        listing = subprocess.run(_QUERY, capture_output=True, text=True, errors="replace", timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    rows = re.findall(r"(?m)^(\d+)\.(\d), (\d+)\.", listing)
    return max((Card(int(major + minor), int(driver)) for major, minor, driver in rows), default=None)


def build_for(card: Card | None) -> tuple[str, str]:
    """The build's name, and a sentence for the user if a card must go unused."""
    if card is None:
        return CPU, ""
    drivers = {
        name: build.oldest_driver
        for name, build in CUDA_BUILDS.items()
        if card.capability in build.capabilities
    }
    if not drivers:
        return CPU, f"torch has no build for a card of compute capability {card.capability / 10}."
    for name, oldest_driver in drivers.items():
        if card.driver >= oldest_driver:
            return name, ""
    return CPU, f"this card needs NVIDIA's driver {min(drivers.values())} or newer, and has {card.driver}."
