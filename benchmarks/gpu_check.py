"""Times each default model and the paper's colour one on CUDA, and compares their results with the CPU's."""

import timeit
from functools import partial

import numpy as np
import torch

import grainless
from pictures import noisy_photo

_MODELS = ("photo", "deblock", "sharpen", "upscale", "cdncnn-b")


def main() -> None:
    small, large = noisy_photo(0.6), noisy_photo(24)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    print("| Model | 0.6 MP, s | 24 MP, s | Largest difference in 8 bits | In floats, in steps of 255 |")
    for name in _MODELS:
        restore = partial(grainless.restore, model=name)
        runs = (partial(restore, photo, device="cuda") for photo in (small, large))
        times = [min(timeit.repeat(run, number=1, repeat=2)) for run in runs]
        rounded, exact = (
            abs(restore(photo, device="cuda").astype(float) - restore(photo, device="cpu")).max()
            for photo in (small, small / np.float32(255))
        )
        print(
            f"| `{name}` | {times[0]:.3f} | {times[1]:.2f} | {rounded:.0f} | {255 * exact:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
