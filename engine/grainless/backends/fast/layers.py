"""Layers for inference, in place of torch's. Each runs on the calling thread alone."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from grainless.backends.fast.buffers import empty
from grainless.backends.fast.product import Vectors
from grainless.backends.fast.shuffle import compile_shuffle
from grainless.backends.fast.stride import Stride
from grainless.backends.fast.winograd import Winograd

_MOST_SHUFFLED = 64  # channels, which is enough for a picture
_LEAST_FOR_INTEGERS = 32  # inputs. With fewer there is little to gain, and they are often the picture itself.


class Compiled(Vectors):
    """The code for one kind of processor, each part compiled when first needed."""

    @cached_property
    def winograd(self) -> Winograd:
        return Winograd(self)

    @cached_property
    def integer_winograd(self) -> Winograd:
        return Winograd(self, in_integers=True)

    @cached_property
    def stride(self) -> Stride:
        return Stride(self)

    @cached_property
    def shuffle(self) -> Callable[[int, int, bool], Callable[..., None]]:
        return cache(partial(compile_shuffle, self.processor))


def _checked(planes: Tensor, *shape: int) -> Tensor:
    """N×H×W×C, from N×C×H×W. The compiled code would read past the end of any other shape."""
    if planes.dtype != torch.float32 or planes.ndim != 4 or planes.shape[1 : 1 + len(shape)] != shape:
        raise ValueError(f"Expected float32 of {shape}, not {planes.dtype} of {planes.shape[1:]}")
    return planes.permute(0, 2, 3, 1)


def _pointers(*tensors: Tensor) -> list[int]:
    return [tensor.data_ptr() for tensor in tensors]


def _by_channel(values: Tensor | float, channels: int, padded: int) -> Tensor:
    result = torch.zeros(padded, dtype=torch.float32)
    result[:channels] = values
    return result


def _is_like(plus: object, *shape: int) -> bool:
    return isinstance(plus, Tensor) and plus.shape == shape and plus.dtype == torch.float32


class FastConv(nn.Module):
    """A 3×3 convolution of pieces joined by channel, a sum, and then `slopes` times what is negative."""

    def __init__(
        self,
        compiled: Compiled,
        kernel: Tensor,
        bias: Tensor | float = 0.0,
        slopes: Tensor | float = 1.0,
        replicate: bool = False,
        integers: bool = False,
    ) -> None:
        super().__init__()
        self._compiled, self._replicate = compiled, replicate
        self._outputs, self._inputs = kernel.shape[:2]
        self.in_integers = (
            integers and self._inputs >= _LEAST_FOR_INTEGERS and not self._inputs % compiled.lanes
        )
        self._winograd = compiled.integer_winograd if self.in_integers else compiled.winograd
        self._kernels, self._units = self._winograd.pack(kernel)
        self._bias, self._slopes = (
            _by_channel(values, self._outputs, compiled.padded(self._outputs)) for values in (bias, slopes)
        )

    def forward(self, pieces: Sequence[Tensor], plus: Tensor | None = None) -> Tensor:
        count, _, height, width = pieces[0].shape
        if plus is None or _is_like(plus, count, self._outputs, height, width):
            return self._convolved(pieces, plus, self._slopes)
        total = self._convolved(pieces, None, torch.ones_like(self._slopes)) + plus  # which broadcasts
        return torch.where(total < 0, total * self._slopes[: self._outputs, None, None], total)

    def _sources(self, pieces: Sequence[Tensor]) -> list[Tensor]:
        lanes, (count, _, *size) = self._compiled.lanes, pieces[0].shape
        if sum(piece.shape[1] for piece in pieces) != self._inputs or any(len(p) != count for p in pieces):
            raise ValueError(f"Expected {self._inputs} channels, not {[piece.shape for piece in pieces]}")
        if len(pieces) > 1 and any(piece.shape[1] % lanes or not piece.shape[1] for piece in pieces):
            pieces = [torch.cat(list(pieces), 1)]
        sources = []
        for piece in pieces:
            source = _checked(piece, piece.shape[1], *size)
            if piece.shape[1] % lanes or not source.is_contiguous():  # a vector reads past the last channel
                source = empty(source.numel() + lanes)[: source.numel()].view(source.shape).copy_(source)
            sources.append(source)
        return sources

    def _convolved(self, pieces: Sequence[Tensor], plus: Tensor | None, slopes: Tensor) -> Tensor:
        sources, outputs = self._sources(pieces), len(self._bias)
        count, height, width, _ = sources[0].shape
        target = empty(count * height * width * outputs).view(count, height, width, outputs)
        addend = target if plus is None else plus.permute(0, 2, 3, 1)
        if addend.shape != target.shape:
            addend = functional.pad(addend, (0, outputs - self._outputs))
        addend, scratch = addend.contiguous(), empty(self._winograd.scratch_size(self._inputs, outputs))
        for index in range(count if target.numel() else 0):
            table = [entry for source in sources for entry in (source[index].data_ptr(), source.shape[3])]
            self._winograd.run(
                (ctypes.c_int64 * len(table))(*table),
                *_pointers(target[index], addend[index], self._kernels, self._units),
                *_pointers(self._bias, slopes, scratch),
                *(len(sources), height, width, self._inputs, outputs, self._compiled.block_for(outputs)),
                *(self._replicate, plus is not None),
            )
        return target.permute(0, 3, 1, 2)[:, : self._outputs]


class FastHalve(nn.Module):
    """A 2×2 convolution with a stride of 2. Its outputs must fill whole vectors."""

    def __init__(self, compiled: Compiled, kernel: Tensor, bias: Tensor | float = 0.0) -> None:
        super().__init__()
        outputs, self._inputs = kernel.shape[:2]
        self._run, self._block = compiled.stride.run, compiled.block_for(outputs)
        self._kernels = compiled.pack(kernel.permute(2, 3, 1, 0).flatten(1, 2))
        self._bias = _by_channel(bias, outputs, outputs)

    def forward(self, input: Tensor) -> Tensor:
        height, width, outputs = input.shape[2] // 2, input.shape[3] // 2, len(self._bias)
        if not (height and width):
            raise ValueError(f"Expected at least 2×2 pixels, not {input.shape[2:]}")
        source = _checked(input, self._inputs)[:, : 2 * height, : 2 * width].contiguous()
        target = empty(len(source) * height * width * outputs).view(-1, height, width, outputs)
        self._run(
            *_pointers(source, target, target, self._kernels, self._bias),
            *(len(source) * height, width, 2, 2 * self._inputs, outputs, width * outputs, self._block, False),
        )
        return target.permute(0, 3, 1, 2)


class FastDouble(nn.Module):
    """The transpose of `FastHalve`, and a sum."""

    def __init__(self, compiled: Compiled, kernel: Tensor, bias: Tensor | float = 0.0) -> None:
        super().__init__()
        self._inputs, outputs = kernel.shape[:2]
        self._run, self._block = compiled.stride.run, compiled.block_for(2 * outputs)
        self._kernels = compiled.pack(kernel.permute(2, 0, 3, 1).flatten(2))
        self._bias = _by_channel(bias, outputs, outputs).repeat(2)

    def forward(self, input: Tensor, plus: Tensor | None = None) -> Tensor:
        source, pair = _checked(input, self._inputs).contiguous(), len(self._bias)
        count, height, width, _ = source.shape
        target = empty(2 * count * height * width * pair).view(count, 2 * height, 2 * width, pair // 2)
        result = target.permute(0, 3, 1, 2)
        adds = plus is not None and _is_like(plus, *result.shape)
        addend = plus.permute(0, 2, 3, 1).contiguous() if plus is not None and adds else target
        for row in (0, 1):  # the even rows, then the odd ones
            self._run(
                *_pointers(source, target[0, row], addend[0, row], self._kernels[row], self._bias),
                *(count * height, width, 1, self._inputs, pair, 2 * width * pair, self._block, adds),
            )
        return result if adds or plus is None else result + plus


class FastShuffle(nn.Module):
    """`pixel_shuffle`, or unless it `enlarges`, `pixel_unshuffle`."""

    def __init__(self, compiled: Compiled, factor: int, enlarges: bool) -> None:
        super().__init__()
        self._compiled, self._factor, self._enlarges = compiled, factor, enlarges

    def forward(self, input: Tensor) -> Tensor:
        factor, depth = self._factor, input.shape[1] * (1 if self._enlarges else self._factor**2)
        source = input.movedim(1, -1)
        if input.ndim != 4 or input.dtype != torch.float32 or source.stride(3) != 1 or depth > _MOST_SHUFFLED:
            return (torch.pixel_shuffle if self._enlarges else torch.pixel_unshuffle)(input, factor)
        count, height, width, channels = source.shape
        if self._enlarges:
            step = source.stride(2)  # a convolution pads its channels, which need not be copied out
            is_packed = source.stride()[:2] == (height * width * step, width * step)
            small = source if is_packed else source.contiguous()
            shape = count, height * factor, width * factor, channels // factor**2
            large = result = empty(source.numel()).view(shape)
        else:
            large = source.contiguous()
            small = result = empty(source.numel()).view(count, height // factor, width // factor, depth)
        run = self._compiled.shuffle(large.shape[3], factor, self._enlarges)
        run(*_pointers(large, small), count * small.shape[1], small.shape[2], small.stride(2))
        return result.permute(0, 3, 1, 2)
