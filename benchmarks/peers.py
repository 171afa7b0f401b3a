"""Other ways to denoise, each as a function from H×W×3 float32 pixels to the same."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from grainless.core.planes import Pixels
from grainless.models.loading import load_model

Denoiser = Callable[[Pixels], Pixels]
THREADS = torch.get_num_threads()


def plain_network(weights: Path) -> nn.Sequential:
    """The DnCNN in `weights` as stock torch layers, as the authors' own port has it."""
    layers: list[nn.Module] = []
    for ours in load_model(weights).network.modules():
        if isinstance(ours, nn.Conv2d):
            layers += [nn.Conv2d(ours.in_channels, ours.out_channels, 3, padding=1), nn.ReLU(inplace=True)]
            layers[-2].load_state_dict(ours.state_dict())
    return nn.Sequential(*layers[:-1]).eval().requires_grad_(False)


def _residual(run: Callable[[Pixels], Pixels]) -> Denoiser:
    return lambda pixels: (
        pixels - run(np.ascontiguousarray(pixels.transpose(2, 0, 1)[None]))[0].transpose(1, 2, 0)
    )


def pytorch(network: nn.Sequential) -> Denoiser:
    return _residual(lambda planes: network(torch.from_numpy(planes)).numpy())


def export_onnx(network: nn.Sequential, folder: Path) -> str:
    path = str(folder / "dncnn.onnx")
    with warnings.catch_warnings(action="ignore"):
        example, sizes = (torch.zeros(1, 3, 8, 8),), {"x": {2: "height", 3: "width"}}
        torch.onnx.export(network, example, path, input_names=["x"], dynamic_axes=sizes, dynamo=False)
    return path


def onnx_runtime(path: str) -> Denoiser:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(path, options)
    return _residual(lambda planes: session.run(None, {"x": planes})[0])


def openvino(path: str, full_precision: bool) -> Denoiser:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or it reports its use
    import openvino

    options = {"INFERENCE_PRECISION_HINT": "f32"} if full_precision else {}
    compiled = openvino.Core().compile_model(path, "CPU", options)
    return _residual(lambda planes: compiled(planes)[0])


def ncnn(network: nn.Sequential, folder: Path) -> Denoiser:
    import ncnn

    convolutions = [layer for layer in network if isinstance(layer, nn.Conv2d)]
    lines, weights = (
        ["7767517", f"{len(convolutions) + 1} {len(convolutions) + 1}", "Input input 0 1 b0"],
        b"",
    )
    for index, layer in enumerate(convolutions):
        assert layer.bias is not None
        shape = (
            f"0={layer.out_channels} 1=3 4=1 5=1 6={layer.weight.numel()} 9={int(layer is not network[-1])}"
        )
        lines.append(f"Convolution c{index} 1 1 b{index} b{index + 1} {shape}")
        weights += bytes(4) + layer.weight.numpy().tobytes() + layer.bias.numpy().tobytes()
    (folder / "net.param").write_text("\n".join(lines) + "\n")
    (folder / "net.bin").write_bytes(weights)
    net = ncnn.Net()
    net.opt.num_threads, net.opt.use_bf16_storage = THREADS, False
    net.load_param(str(folder / "net.param"))
    net.load_model(str(folder / "net.bin"))

    def run(planes: Pixels) -> Pixels:
        with net.create_extractor() as extractor:
            extractor.input("b0", ncnn.Mat(planes[0]).clone())
            return np.array(extractor.extract(f"b{len(convolutions)}")[1])[None]

    return _residual(run)


def bm3d(sigma: float) -> Denoiser:
    import bm3d

    return lambda pixels: (bm3d.bm3d_rgb if pixels.ndim == 3 else bm3d.bm3d)(pixels, sigma / 255)


def non_local_means(sigma: float) -> Denoiser:
    import cv2

    def run(pixels: Pixels) -> Pixels:
        whole = np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)
        return np.asarray(cv2.fastNlMeansDenoisingColored(whole, None, sigma / 2.5, sigma / 2.5) / 255)

    return run
