"""Drop-in layers for inference. Each runs on the calling thread alone."""

import math
import timeit
from functools import cache, cached_property, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from grainless.backends.fast.buffers import empty
from grainless.backends.fast.code import host_vectors
from grainless.backends.fast.product import Vectors
from grainless.backends.fast.stride import Stride
from grainless.backends.fast.winograd import Winograd
from grainless.networks.layers import Conv, Double, Halve


class Compiled(Vectors):
    """The code for one kind of processor, each part compiled when first needed."""

    @cached_property
    def winograd(self) -> Winograd:
        return Winograd(self)

    @cached_property
    def stride(self) -> Stride:
        return Stride(self)


def _checked(planes: Tensor, *shape: int) -> Tensor:
    """N×H×W×C, from N×C×H×W. The compiled code would read past the end of any other shape."""
    if planes.dtype != torch.float32 or planes.shape[1 : 1 + len(shape)] != shape:
        raise ValueError(f"Expected float32 of {shape}, not {planes.dtype} of {planes.shape[1:]}")
    return planes.permute(0, 2, 3, 1)


def _pointers(*tensors: Tensor) -> list[int]:
    return [tensor.data_ptr() for tensor in tensors]


class FastConv(nn.Module):
    def __init__(self, conv: Conv, compiled: Compiled) -> None:
        super().__init__()
        self._compiled, self._inputs, self._outputs = compiled, conv.in_channels, conv.out_channels
        self._replicate, self._floor = conv.padding_mode == "replicate", 0 if conv.relu else -math.inf
        self._kernels = compiled.winograd.pack(conv.kernel().detach())
        self._bias = torch.zeros(compiled.padded(self._outputs))
        if conv.bias is not None:
            self._bias[: self._outputs] = conv.bias.detach()
        self._zeros = torch.zeros(compiled.padded(max(self._inputs, self._outputs)))

    def forward(self, input: Tensor, plus: Tensor | None = None) -> Tensor:
        compiled, inputs, outputs = self._compiled, self._inputs, len(self._bias)
        source = _checked(input, inputs)
        count, height, width, _ = source.shape
        if inputs % compiled.lanes or not source.is_contiguous():  # a vector reads past the last channel
            source = empty(source.numel() + compiled.lanes)[: source.numel()].view(source.shape).copy_(source)
        target = empty(count * height * width * outputs).view(count, height, width, outputs)
        addend = target if plus is None else _checked(plus, self._outputs, height, width)
        if addend.shape != target.shape:
            addend = functional.pad(addend, (0, outputs - self._outputs))
        scratch = empty(compiled.winograd.scratch_size(inputs, outputs))
        for pictures in zip(source, target, addend.contiguous(), strict=True):
            compiled.winograd.run(
                *_pointers(*pictures, self._kernels, self._bias, scratch, self._zeros),
                *(height, width, inputs, outputs, compiled.block_for(outputs)),
                *(self._replicate, plus is not None, self._floor),
            )
        return target.permute(0, 3, 1, 2)[:, : self._outputs]


class FastHalve(nn.Module):
    def __init__(self, layer: Halve, compiled: Compiled) -> None:
        super().__init__()
        assert layer.bias is not None
        self._run, self._block = compiled.stride.run, compiled.block_for(layer.out_channels)
        self._kernels = compiled.pack(layer.weight.detach().permute(2, 3, 1, 0).flatten(1, 2))
        self._inputs, self._bias = layer.in_channels, layer.bias.detach()

    def forward(self, input: Tensor) -> Tensor:
        height, width, outputs = input.shape[2] // 2, input.shape[3] // 2, len(self._bias)
        source = _checked(input, self._inputs, 2 * height, 2 * width).contiguous()
        target = empty(len(source) * height * width * outputs).view(-1, height, width, outputs)
        self._run(
            *_pointers(source, target, target, self._kernels, self._bias),
            *(len(source) * height, width, 2, 2 * self._inputs, outputs, width * outputs, self._block, False),
        )
        return target.permute(0, 3, 1, 2)


class FastDouble(nn.Module):
    def __init__(self, layer: Double, compiled: Compiled) -> None:
        super().__init__()
        assert layer.bias is not None
        self._run, self._block = compiled.stride.run, compiled.block_for(2 * layer.out_channels)
        self._kernels = compiled.pack(layer.weight.detach().permute(2, 0, 3, 1).flatten(2))
        self._inputs, self._bias = layer.in_channels, layer.bias.detach().repeat(2)

    def forward(self, input: Tensor, plus: Tensor) -> Tensor:
        source, pair = _checked(input, self._inputs).contiguous(), len(self._bias)
        count, height, width, _ = source.shape
        addend = _checked(plus, pair // 2, 2 * height, 2 * width).expand(count, -1, -1, -1).contiguous()
        target = empty(addend.numel()).view(addend.shape)
        for row in (0, 1):  # the even rows, then the odd ones
            self._run(
                *_pointers(source, target[0, row], addend[0, row], self._kernels[row], self._bias),
                *(count * height, width, 1, self._inputs, pair, 2 * width * pair, self._block, True),
            )
        return target.permute(0, 3, 1, 2)


def replace_layers(network: nn.Module, compiled: Compiled) -> None:
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, Conv):
                setattr(parent, name, FastConv(layer, compiled))
            elif isinstance(layer, Halve) and not layer.out_channels % compiled.lanes:
                setattr(parent, name, FastHalve(layer, compiled))
            elif isinstance(layer, Double) and not layer.out_channels % compiled.lanes:
                setattr(parent, name, FastDouble(layer, compiled))


@cache
@torch.inference_mode()
def _compiled_if_quicker() -> Compiled | None:
    compiled = Compiled(*host_vectors())
    with torch.random.fork_rng(devices=[]):
        conv = Conv(64, 64).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    features = torch.ones(1, 48, 48, 64).permute(0, 3, 1, 2)
    layers = (FastConv(conv, compiled), conv)
    ours, theirs = (min(timeit.repeat(partial(layer, features), number=1)) for layer in layers)
    return compiled if ours < theirs * torch.get_num_threads() else None


def accelerate(network: nn.Module) -> None:
    """Put the fast layers into `network`, unless torch's are quicker on this processor."""
    if compiled := _compiled_if_quicker():
        replace_layers(network, compiled)
