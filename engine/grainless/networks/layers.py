"""The convolutions that the networks are built from.

Each owns the sum and the ReLU that follow it, so that `grainless.backends.fast` can do all in one pass.
"""

from typing import Literal

from torch import Tensor, nn


class Conv(nn.Conv2d):
    """3×3, keeping the size."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        relu: bool = False,
        bias: bool = True,
        edges: Literal["zeros", "replicate"] = "zeros",
    ) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=bias, padding_mode=edges)
        self.relu = relu

    def kernel(self) -> Tensor:
        return self.weight

    def forward(self, input: Tensor, plus: Tensor | None = None) -> Tensor:
        output: Tensor = self._conv_forward(input, self.kernel(), self.bias)
        if plus is not None:
            output = output.add_(plus)
        return output.relu_() if self.relu else output


class Halve(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 2, stride=2)


class Double(nn.ConvTranspose2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 2, stride=2)

    def forward(self, input: Tensor, plus: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(input).add_(plus)


class Shuffle(nn.PixelShuffle):
    def forward(self, input: Tensor) -> Tensor:
        # Planes shuffle faster than interleaved channels, and without asking /proc about the processor.
        return super().forward(input.contiguous())
