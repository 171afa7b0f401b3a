"""Other runtimes, each as a function of 1×C×H×W planes, and other denoisers."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from grainless.core.planes import Pixels, Planes, to_pixels, to_planes
from grainless.models.loading import load_model

Runtime = Callable[[Planes], Planes]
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


def on_pixels(run: Runtime, is_residual: bool = False) -> Denoiser:
    """From 8 bits to 8 bits."""

    def restore(pixels: Pixels) -> Pixels:
        planes = np.ascontiguousarray(to_planes(pixels))
        answer = run(planes[None])[0]
        return to_pixels(planes - answer if is_residual else answer, np.uint8)

    return restore


def pytorch(network: nn.Sequential) -> Runtime:
    return lambda planes: network(torch.from_numpy(planes)).numpy()


def export_onnx(network: nn.Sequential, folder: Path) -> str:
    path = str(folder / "dncnn.onnx")
    with warnings.catch_warnings(action="ignore"):
        example, sizes = (torch.zeros(1, 3, 8, 8),), {"x": {2: "height", 3: "width"}}
        torch.onnx.export(network, example, path, input_names=["x"], dynamic_axes=sizes, dynamo=False)
    return path


def onnx_runtime(path: str) -> Runtime:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(path, options)
    return lambda planes: session.run(None, {"x": planes})[0]


def openvino(path: str, full_precision: bool) -> Runtime:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or it reports its use
    import openvino

    options = {"INFERENCE_PRECISION_HINT": "f32"} if full_precision else {}
    compiled = openvino.Core().compile_model(path, "CPU", options)
    return lambda planes: compiled(planes)[0]


def bm3d(sigma: float) -> Denoiser:
    """For pixels from 0 to 1."""
    import bm3d

    return lambda pixels: (bm3d.bm3d_rgb if pixels.ndim == 3 else bm3d.bm3d)(pixels, sigma / 255)


def non_local_means(sigma: float) -> Denoiser:
    import cv2

    return lambda pixels: cv2.fastNlMeansDenoisingColored(pixels, None, sigma / 2.5, sigma / 2.5)
