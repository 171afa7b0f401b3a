"""The fast 3×3 convolution with its gradients, for training in float32 on one core."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from grainless.backends.fast.layers import Compiled, FastConv

_SAME_SIZE = ((1, 1), (1, 1), (1, 1), 1)  # stride, padding, dilation and groups
_LEAST_PIXELS = 1024  # in a batch. With fewer, transforming the kernel costs what it saves.


class FastConvolutions(TorchFunctionMode):
    """Within it, 3×3 convolutions take a quarter of the products, and so do their gradients later."""

    def __init__(self, compiled: Compiled) -> None:
        super().__init__()
        self._compiled = compiled

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func is torch.conv2d and tuple(args[3:]) == _SAME_SIZE and _gains(*args[:2]):
            return _Convolution.apply(*args[:3], self._compiled)  # type: ignore[no-untyped-call]
        return func(*args, **(kwargs or {}))


def _gains(input: Tensor, kernel: Tensor) -> bool:
    return kernel.shape[2:] == (3, 3) and input[:, 0].numel() >= _LEAST_PIXELS


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, input: Tensor, kernel: Tensor, bias: Tensor | None, compiled: Compiled
    ) -> Tensor:
        context.save_for_backward(input, kernel)
        context.compiled = compiled
        output: Tensor = FastConv(compiled, kernel, 0.0 if bias is None else bias)([input])
        return output.detach()  # since autograd would not let a view be changed in place

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (input, kernel), (gradient,), compiled = context.saved_tensors, gradients, context.compiled
        needs_input, _, needs_bias, _ = context.needs_input_grad
        return (
            FastConv(compiled, kernel.transpose(0, 1).flip(2, 3))([gradient]) if needs_input else None,
            compiled.kernel_gradient()(input, gradient),
            gradient.sum((0, 2, 3)) if needs_bias else None,
            None,
        )
