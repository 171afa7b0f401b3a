"""Layers for inference, in place of torch's. Each runs on the calling thread alone."""

import ctypes
import math
from collections.abc import Sequence
from functools import cache, partial

import torch
from torch import Tensor, nn

from grainless.backends.fast.buffers import empty, padded
from grainless.backends.fast.compiler import Processor
from grainless.backends.fast.kernel_gradient import KernelGradient
from grainless.backends.fast.product import Arithmetic, Vectors
from grainless.backends.fast.shuffle import compile_shuffle
from grainless.backends.fast.stride import Stride
from grainless.backends.fast.winograd import Winograd

_MOST_SHUFFLED = 64  # channels, which is enough for a picture
_LEAST_FOR_INTEGERS = 32  # inputs. With fewer there is little to gain, and they are often the picture itself.


class Compiled(Vectors):
    """The code for one kind of processor, each part compiled when first needed."""

    def __init__(self, processor: Processor) -> None:
        super().__init__(processor)
        self.winograd = cache(partial(Winograd, self))
        self.stride = cache(partial(Stride, self))
        self.kernel_gradient = cache(partial(KernelGradient, self))
        self.shuffle = cache(partial(compile_shuffle, processor))

    def arithmetic_for(self, inputs: int, allows_integers: bool) -> Arithmetic:
        return Arithmetic(allows_integers and inputs >= _LEAST_FOR_INTEGERS and not inputs % self.lanes)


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


def _target(shape: tuple[int, ...], addend: Tensor | None, overwrites: bool) -> Tensor:
    return addend if addend is not None and overwrites else empty(math.prod(shape)).view(shape)


class FastConv(nn.Module):
    """A 3×3 convolution of pieces joined by channel, a sum, and then `slopes` times what is negative."""

    overwrites_plus = False
    """Whether the result may take the place of what is added, which saves a pass over the memory."""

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
        self.arithmetic = compiled.arithmetic_for(self._inputs, integers)
        self._winograd = compiled.winograd(self.arithmetic)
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
        addend = None if plus is None else padded(plus.permute(0, 2, 3, 1), outputs)
        target = _target((count, height, width, outputs), addend, self.overwrites_plus)
        addend = target if addend is None else addend
        scratch = empty(self._winograd.scratch_size(self._inputs, outputs))
        if target.numel():
            table = [entry for source in sources for entry in (source.data_ptr(), source.shape[3])]
            self._winograd.run(
                (ctypes.c_int64 * len(table))(*table),
                *_pointers(target, addend, self._kernels, self._units, self._bias, slopes, scratch),
                *(len(sources), count, height, width, self._inputs, outputs),
                *(self._compiled.block_for(outputs), self._replicate, plus is not None),
            )
        return target.permute(0, 3, 1, 2)[:, : self._outputs]


class _Strided(nn.Module):
    """A product with each of some `matrices`, which are inputs × outputs."""

    def __init__(self, compiled: Compiled, matrices: Tensor, bias: Tensor, arithmetic: Arithmetic) -> None:
        super().__init__()
        self._stride, self._block = compiled.stride(arithmetic), compiled.block_for(len(bias))
        self._bias = bias
        self._kernels, self._units = arithmetic.pack(
            compiled, matrices.clone(memory_format=torch.contiguous_format)
        )

    def _multiply(self, matrix: int, source: Tensor, target: Tensor, plus: Tensor | None = None) -> None:
        """`source` is rows × runs × places × inputs. The others are rows × places × outputs."""
        height, runs, width, inputs = source.shape
        scratch = empty(self._stride.scratch_size(runs, inputs))
        self._stride.run(
            *_pointers(source, target, target if plus is None else plus),
            *_pointers(self._kernels[matrix], self._units[matrix], self._bias, scratch),
            *(height, width, runs, inputs, len(self._bias), target.stride(0), self._block, plus is not None),
        )


class FastHalve(_Strided):
    """A 2×2 convolution with a stride of 2. Its outputs must fill whole vectors."""

    def __init__(
        self, compiled: Compiled, kernel: Tensor, bias: Tensor | float = 0.0, integers: bool = False
    ) -> None:
        outputs, inputs = kernel.shape[:2]
        matrices, bias = (
            kernel.permute(2, 3, 1, 0).reshape(1, -1, outputs),
            _by_channel(bias, outputs, outputs),
        )
        super().__init__(compiled, matrices, bias, compiled.arithmetic_for(inputs, integers))
        self._inputs = inputs

    def forward(self, input: Tensor) -> Tensor:
        height, width, outputs = input.shape[2] // 2, input.shape[3] // 2, len(self._bias)
        if not (height and width):
            raise ValueError(f"Expected at least 2×2 pixels, not {input.shape[2:]}")
        source = _checked(input, self._inputs)[:, : 2 * height, : 2 * width].contiguous()
        target = empty(len(source) * height * width * outputs).view(-1, height, width, outputs)
        self._multiply(0, source.view(-1, 2, width, 2 * self._inputs), target.flatten(0, 1))
        return target.permute(0, 3, 1, 2)


class FastDouble(_Strided):
    """The transpose of `FastHalve`, and a sum."""

    overwrites_plus = False

    def __init__(
        self, compiled: Compiled, kernel: Tensor, bias: Tensor | float = 0.0, integers: bool = False
    ) -> None:
        inputs, outputs = kernel.shape[:2]
        matrices, bias = kernel.permute(2, 0, 3, 1).flatten(2), _by_channel(bias, outputs, outputs).repeat(2)
        super().__init__(compiled, matrices, bias, compiled.arithmetic_for(inputs, integers))
        self._inputs = inputs

    def forward(self, input: Tensor, plus: Tensor | None = None) -> Tensor:
        source, pair = _checked(input, self._inputs).contiguous(), len(self._bias)
        count, height, width, _ = source.shape
        shape = count, 2 * height, 2 * width, pair // 2
        if plus is not None and not _is_like(plus, count, pair // 2, 2 * height, 2 * width):
            return self.forward(input) + plus  # which broadcasts
        addend = None if plus is None else plus.permute(0, 2, 3, 1).contiguous()
        target = _target(shape, addend, self.overwrites_plus)
        for row in (0, 1):  # the even rows, then the odd ones
            rows = [each.view(-1, 2, width, pair)[:, row] for each in (target, addend) if each is not None]
            self._multiply(row, source.view(-1, 1, width, self._inputs), *rows)
        return target.permute(0, 3, 1, 2)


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
