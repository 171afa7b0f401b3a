"""Times Grainless beside other runtimes on the same weights, from 8-bit pixels to 8-bit pixels."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

import grainless
import ncnn_networks
import peers
from grainless.backends.fast.choosing import accelerated
from grainless.backends.fast.compiler import Processor
from grainless.backends.fast.layers import Compiled
from grainless.backends.threads import on_one_core
from grainless.core.planes import Pixels
from grainless.models.loading import load_model
from grainless.networks import Network
from grainless.networks.community import import_spandrel
from pictures import noisy_photo

_SIGMA = 13
_TURN_SECONDS = 1  # a quicker one runs again within its turn
_AVX2 = Processor(8, 16, "haswell", ("+avx2", "+fma"))

Restorer = Callable[[Pixels], Pixels]


def compare(title: str, restorers: dict[str, Restorer], megapixels: float, rounds: int) -> None:
    """They take turns, so that a busy spell slows all alike. Results are compared with the first one's."""
    photo, best, results = noisy_photo(megapixels), dict.fromkeys(restorers, np.inf), {}
    for restore in restorers.values():
        restore(photo[:32, :32])
    for _ in range(rounds):
        for name, restore in restorers.items():
            turn_ends = time.perf_counter() + _TURN_SECONDS
            while (started := time.perf_counter()) < turn_ends:
                results[name] = restore(photo)
                best[name] = min(best[name], time.perf_counter() - started)
    print(f"\n{f'{title}, {megapixels} MP':44}{'s/MP':>8}  largest difference, in steps of 255")
    for name, seconds in best.items():
        difference = np.abs(results[name].astype(int) - next(iter(results.values()))).max()
        print(f"{name:44}{seconds / photo[..., 0].size * 1e6:8.3f}  {difference:.0f}", flush=True)


def ours(model: Path | None = None, scale: int | None = None) -> Restorer:
    return partial(grainless.restore, model=model, scale=scale, device="cpu")


def denoising(data: Path, folder: Path, rounds: int) -> None:
    weights = data / "authors/model/GD_Color_Blind.mat"
    network = peers.plain_network(weights)
    onnx = peers.export_onnx(network, folder)
    runtimes = {
        "PyTorch, as the authors run it": peers.pytorch(network),
        "ncnn": ncnn_networks.dncnn(network).load(folder, peers.THREADS),
        "ONNX Runtime": peers.onnx_runtime(onnx),
        "OpenVINO, float32": peers.openvino(onnx, full_precision=True),
        "OpenVINO, its default": peers.openvino(onnx, full_precision=False),
    }
    restorers = {name: peers.on_pixels(run, is_residual=True) for name, run in runtimes.items()}
    restorers |= {"Grainless": ours(weights), "Grainless, default model": ours()}
    compare("CDnCNN-B", restorers, 0.6, rounds)


def classic(data: Path, folder: Path, rounds: int) -> None:
    restorers: dict[str, Restorer] = {
        "BM3D": lambda pixels: peers.bm3d(_SIGMA)(pixels / 255) * 255,
        "Non-local means": peers.non_local_means(_SIGMA),
    }
    compare("Without a network", restorers, 0.15, rounds)


def upscaling(data: Path, folder: Path, rounds: int) -> None:
    torch.manual_seed(0)
    torch.save(import_spandrel().architectures.ESRGAN.ESRGAN().state_dict(), folder / "esrgan.pth")
    for title, weights, as_graph, megapixels in (
        ("Real-ESRGAN general ×4", data / "community/realesr-general-x4v3.pth", ncnn_networks.compact, 0.3),
        ("ESRGAN ×4, random weights", folder / "esrgan.pth", ncnn_networks.esrgan, 0.06),
    ):
        ncnn = peers.on_pixels(as_graph(load_model(weights).network).load(folder, peers.THREADS))
        compare(title, {"ncnn": ncnn, "Grainless": ours(weights, 4)}, megapixels, rounds)


def integers(data: Path, folder: Path, rounds: int) -> None:
    """The networks alone, on one core."""

    def restorer(network: Network, processor: Processor, in_integers: bool) -> Restorer:
        fast = accelerated(network.for_inference, Compiled(processor), in_integers)
        assert fast is not None
        run = torch.inference_mode()(
            lambda planes: fast(torch.from_numpy(planes), torch.tensor([0.05])).numpy()
        )
        return lambda pixels: on_one_core(partial(peers.on_pixels(run, is_residual=True), pixels))

    for title, model in (
        ("CDnCNN-B", data / "authors/model/GD_Color_Blind.mat"),
        ("Default network", "photo"),
    ):
        restorers = {
            f"{name}, {kind}": restorer(load_model(model).network, processor, kind == "integers")
            for name, processor in (("This processor", Processor.host()), ("AVX2", _AVX2))
            for kind in ("float32", "integers")
        }
        compare(f"{title}, one core", restorers, 0.24, rounds)


def main() -> None:
    parts = {part.__name__: part for part in (denoising, upscaling, integers, classic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with authors/model/GD_Color_Blind.mat and community/*.pth")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    print(f"{peers.THREADS} threads")
    with tempfile.TemporaryDirectory() as folder:
        for name in given.only or parts:
            parts[name](given.data, Path(folder), given.rounds)


if __name__ == "__main__":
    main()
