"""Times Grainless beside other runtimes on the same weights, and beside other denoisers."""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import grainless
import peers
from grainless.core.planes import Pixels
from pictures import noisy_photo

_SIGMA = 13


def seconds_per_megapixel(denoise: peers.Denoiser, pixels: Pixels, repeats: int) -> float:
    return min(timeit.repeat(partial(denoise, pixels), number=1, repeat=repeats)) / (
        pixels[..., 0].size / 1e6
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="the authors' GD_Color_Blind.mat, or any colour DnCNN")
    weights = parser.parse_args().weights
    small, large = ((noisy_photo(size) / np.float32(255)) for size in (0.6, 12))
    network = peers.plain_network(weights)
    with tempfile.TemporaryDirectory() as folder:
        onnx = peers.export_onnx(network, Path(folder))
        same_weights = {
            "PyTorch, plain": peers.pytorch(network),
            "ONNX Runtime": peers.onnx_runtime(onnx),
            "OpenVINO, float32": peers.openvino(onnx, full_precision=True),
            "OpenVINO, its default precision": peers.openvino(onnx, full_precision=False),
            "ncnn": peers.ncnn(network, Path(folder)),
        }
    ours = {
        "Grainless, same weights": partial(grainless.restore, model=weights, device="cpu"),
        "Grainless, default model": partial(grainless.restore, device="cpu"),
    }
    expected = same_weights["PyTorch, plain"](small)
    print(f"{peers.THREADS} threads\n{'':34}{'s/MP':>8}  largest difference from PyTorch")
    times = {}
    for name, denoise in same_weights.items():
        times[name] = seconds_per_megapixel(denoise, small, 3)
        print(f"{name + ', 0.6 MP':40}{times[name]:8.3f}  {np.abs(denoise(small) - expected).max():.1e}")
    for name, denoise in {
        "BM3D": peers.bm3d(_SIGMA),
        "Non-local means": peers.non_local_means(_SIGMA),
    }.items():
        print(f"{name + ', 0.15 MP':40}{seconds_per_megapixel(denoise, small[:316, :474], 1):8.3f}")
    for name, denoise in ours.items():
        for size, pixels, repeats in ((0.6, small, 5), (12, large, 2)):
            time = seconds_per_megapixel(denoise, pixels, repeats)
            ratios = ", ".join(f"{peer}: {theirs / time:.1f}×" for peer, theirs in times.items())
            print(f"{f'{name}, {size} MP':40}{time:8.3f}  {ratios}")
    difference = np.abs(ours["Grainless, same weights"](small) - expected).max()
    print(f"Grainless differs from PyTorch by {difference:.1e}")


if __name__ == "__main__":
    main()
