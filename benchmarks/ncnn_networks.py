"""DnCNN, Compact and ESRGAN in ncnn, with the layers and the fusions of Real-ESRGAN's own ncnn files."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from grainless.core.planes import Planes

_RELU, _LEAKY = "9=1", "9=2 -23310=1,0.2"


class Graph:
    """A layer's output goes by the layer's number. The input is 0."""

    def __init__(self) -> None:
        self._layers: list[tuple[str, tuple[int, ...], str]] = [("Input", (), "")]
        self._weights: list[bytes] = []

    def add(self, kind: str, *inputs: int, options: str = "") -> int:
        self._layers.append((kind, inputs, options))
        return len(self._layers) - 1

    def conv(self, source: int, layer: nn.Conv2d, activation: str = "") -> int:
        assert layer.bias is not None
        self._weights += [bytes(4), _bytes(layer.weight), _bytes(layer.bias)]
        options = f"0={layer.out_channels} 1=3 4=1 5=1 6={layer.weight.numel()} {activation}"
        return self.add("Convolution", source, options=options)

    def prelu(self, source: int, layer: nn.PReLU) -> int:
        self._weights.append(_bytes(layer.weight))
        return self.add("PReLU", source, options=f"0={layer.num_parameters}")

    def sum(self, scaled: int, factor: float, other: int) -> int:
        return self.add("Eltwise", scaled, other, options=f"0=1 -23301=2,{factor},1.0")

    def nearest(self, source: int, scale: float) -> int:
        return self.add("Interp", source, options=f"0=1 1={scale:.1f} 2={scale:.1f}")

    def _text(self) -> str:
        """An output that several layers read has to be split."""
        readers = Counter(source for _, inputs, _ in self._layers for source in inputs)
        names = {
            n: [f"b{n}_{k}" for k in range(count)] if count > 1 else [f"b{n}"] for n, count in readers.items()
        }
        lines, blobs = [], len(self._layers)
        for n, (kind, inputs, options) in enumerate(self._layers):
            lines.append(
                " ".join(
                    [f"{kind} l{n} {len(inputs)} 1", *(names[i].pop() for i in inputs), f"b{n}", options]
                )
            )
            if readers[n] > 1:
                lines.append(" ".join([f"Split s{n} 1 {readers[n]} b{n}", *names[n]]))
                blobs += readers[n]
        return "\n".join(["7767517", f"{len(lines)} {blobs}", *lines, ""])

    def load(self, folder: Path, threads: int) -> Callable[[Planes], Planes]:
        """From 1×C×H×W to the same, with ncnn's default options."""
        import ncnn

        (folder / "net.param").write_text(self._text())
        (folder / "net.bin").write_bytes(b"".join(self._weights))
        net = ncnn.Net()
        net.opt.num_threads = threads
        net.load_param(str(folder / "net.param"))
        net.load_model(str(folder / "net.bin"))

        def run(planes: Planes) -> Planes:
            with net.create_extractor() as extractor:
                extractor.input("b0", ncnn.Mat(planes[0]).clone())
                return np.array(extractor.extract(f"b{len(self._layers) - 1}")[1])[None]

        return run


def _bytes(weights: Tensor) -> bytes:
    return weights.detach().numpy().tobytes()


def _convolutions(module: nn.Module) -> list[nn.Conv2d]:
    return [layer for layer in module.modules() if isinstance(layer, nn.Conv2d)]


def dncnn(module: nn.Module) -> Graph:
    graph, features, (*layers, last) = Graph(), 0, _convolutions(module)
    for layer in layers:
        features = graph.conv(features, layer, _RELU)
    graph.conv(features, last)
    return graph


def compact(module: nn.Module) -> Graph:
    """For ×4."""
    graph, features = Graph(), 0
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            features = graph.conv(features, layer)
        elif isinstance(layer, nn.PReLU):
            features = graph.prelu(features, layer)
    graph.add("BinaryOp", graph.add("PixelShuffle", features, options="0=4"), graph.nearest(0, 4))
    return graph


def esrgan(module: nn.Module) -> Graph:
    """For ×4."""
    first, *dense, trunk, up, up_again, finer, last = _convolutions(module)
    graph, layers = Graph(), iter(dense)
    features = start = graph.conv(0, first)
    for _ in range(len(dense) // 15):
        outer = features
        for _ in range(3):
            pieces = [features, graph.conv(features, next(layers), _LEAKY)]
            for _ in range(3):
                pieces.append(graph.conv(graph.add("Concat", *pieces), next(layers), _LEAKY))
            features = graph.sum(graph.conv(graph.add("Concat", *pieces), next(layers)), 0.2, features)
        features = graph.sum(features, 0.2, outer)
    features = graph.add("BinaryOp", start, graph.conv(features, trunk))
    for layer in (up, up_again):
        features = graph.conv(graph.nearest(features, 2), layer, _LEAKY)
    graph.conv(graph.conv(features, finer, _LEAKY), last)
    return graph
