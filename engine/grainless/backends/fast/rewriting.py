"""Putting the fast layers into any module's graph. Each takes in the steps around its convolution."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from grainless.backends.fast.layers import Compiled, FastConv, FastDouble, FastHalve, FastShuffle
from grainless.backends.fast.tracing import Call, Trace, trace

_MOST_WEIGHTS = 9 * 384 * 384  # in a kernel. Winograd's form of it takes four times the memory.

_PARAMETERS: dict[Any, tuple[str, ...]] = {
    torch.conv2d: ("input", "weight", "bias", "stride", "padding", "dilation", "groups"),
    torch.conv_transpose2d: (
        "input",
        "weight",
        "bias",
        "stride",
        "padding",
        "output_padding",
        "groups",
        "dilation",
    ),
    functional.pad: ("input", "pad", "mode", "value"),
    torch.cat: ("tensors", "dim"),
    functional.leaky_relu: ("input", "negative_slope", "inplace"),
    torch.prelu: ("input", "weight"),
}
_REPLACEABLE = (nn.Conv2d, nn.ConvTranspose2d, nn.PixelShuffle, nn.PixelUnshuffle)
_RELUS = (functional.relu, torch.relu, torch.relu_, "relu", "relu_")


def rewrite(
    module: nn.Module, calls: dict[nn.Module, Call | None], compiled: Compiled, integers: bool
) -> None:
    """In place. A module that cannot be traced whole has its parts rewritten, down to single layers."""
    if "forward" in vars(module):  # it is a part of two others, and has been done
        return
    if not any(isinstance(part, _REPLACEABLE) for part in module.modules()):
        return
    call = calls.get(module)
    recorded = trace(module, call) if call else None
    if recorded is None:
        for part in module.children():
            rewrite(part, calls, compiled, integers)
        return
    replaced = [
        _replace_shuffle(recorded, node, compiled) or _replace_convolution(recorded, node, compiled, integers)
        for node in list(recorded.graph.nodes)
    ]
    if any(replaced):
        _add_in_place(recorded)
        vars(module)["forward"] = recorded.as_function()


def _add_in_place(recorded: Trace) -> None:
    """Where what a layer adds is not needed again, and has no views since only fast layers touch it."""
    for node in recorded.graph.find_nodes(op="call_module"):
        layer = recorded.layer(node)
        if isinstance(layer, FastConv | FastDouble) and isinstance(plus := node.args[1], fx.Node):
            sources = node.args[0] if isinstance(node.args[0], list) else node.args[:1]
            is_ours = all(each.op == "call_module" for each in (plus, *plus.users))
            layer.overwrites_plus = is_ours and max(plus.users) is node and plus not in sources


def _arguments(node: Any, function: Any) -> dict[str, Any]:
    """By name, if `node` calls `function`. Otherwise there are none."""
    if not isinstance(node, fx.Node) or node.target is not function:
        return {}
    return dict(zip(_PARAMETERS[function], node.args, strict=False)) | dict(node.kwargs)


def _is(value: Any, number: int) -> bool:
    """Whether a size is `number` in every direction."""
    return all(each == number for each in (value if isinstance(value, tuple | list) else [value]))


def _replace_shuffle(recorded: Trace, node: fx.Node, compiled: Compiled) -> bool:
    if node.target not in (torch.pixel_shuffle, torch.pixel_unshuffle) or node.kwargs:
        return False
    source, factor = node.args
    if not (isinstance(source, fx.Node) and isinstance(factor, int)):
        return False
    is_copied = source.target == "contiguous" and len(source.users) == 1
    layer = FastShuffle(compiled, factor, node.target is torch.pixel_shuffle)
    _substitute(
        recorded, [source, node] if is_copied else [node], layer, source.args[:1] if is_copied else (source,)
    )
    return True


def _replace_convolution(recorded: Trace, node: fx.Node, compiled: Compiled, integers: bool) -> bool:
    """Whether there was a fast layer for it."""
    if node.target not in (torch.conv2d, torch.conv_transpose2d):
        return False
    given = _arguments(node, node.target)
    kernel, bias = recorded.constant(given["weight"]), recorded.constant(given.get("bias"))
    is_plain = _is(given.get("dilation", 1), 1) and given.get("groups", 1) == 1
    if not (is_plain and isinstance(kernel, Tensor) and isinstance(bias, Tensor | None)):
        return False
    bias = torch.zeros((), dtype=torch.float32) if bias is None else bias
    source, stride, padding = given["input"], given.get("stride", 1), given.get("padding", 0)
    is_strided = kernel.shape[2:] == (2, 2) and _is(stride, 2) and _is(padding, 0)
    layer: nn.Module
    if node.target is torch.conv_transpose2d:
        if not is_strided or not _is(given.get("output_padding", 0), 0) or kernel.shape[1] % compiled.lanes:
            return False
        after = _steps_after(recorded, node, activates=False)
        layer = FastDouble(compiled, kernel * after.factor, bias * after.factor, integers)
        _substitute(recorded, after.nodes, layer, (source, after.plus))
    elif is_strided and not len(kernel) % compiled.lanes:
        _substitute(recorded, [node], FastHalve(compiled, kernel, bias, integers), (source,))
    elif kernel.shape[2:] == (3, 3) and _is(stride, 1) and kernel.numel() <= _MOST_WEIGHTS:
        pad = _arguments(source, functional.pad)
        replicate = _is(padding, 0) and pad.get("mode") == "replicate" and list(pad["pad"]) == [1] * 4
        if not (replicate or _is(padding, 1) or padding == "same"):
            return False
        before = [source, pad["input"]] if replicate else [source]
        joined = _arguments(before[-1], torch.cat)
        is_dense = joined.get("dim") == 1 and isinstance(joined["tensors"], Sequence)
        pieces = list(joined["tensors"]) if is_dense else [before[-1]]
        after = _steps_after(recorded, node, activates=True)
        layer = FastConv(
            compiled, kernel * after.factor, bias * after.factor, after.slopes, replicate, integers
        )
        _substitute(recorded, after.nodes, layer, (pieces, after.plus))
        for unused in before:
            if not unused.users:
                recorded.graph.erase_node(unused)
    else:
        return False
    return True


@dataclass
class _After:
    """A convolution and what can be done with it: times a factor, plus a tensor, and an activation."""

    nodes: list[fx.Node]
    factor: float = 1.0
    plus: fx.Node | None = None
    slopes: Tensor | float = 1.0

    def following(self) -> fx.Node | None:
        """The next step, if nothing else uses the result so far."""
        users = list(self.nodes[-1].users)
        return users[0] if len(users) == 1 else None

    def other_operand(self, *operations: Any) -> Any:
        """What the next step combines the result with, if it is one of `operations`."""
        node = self.following()
        if node is None or node.target not in operations or len(node.args) != 2 or node.kwargs:
            return None
        first, second = node.args
        if first is self.nodes[-1]:
            return None if second is first else second
        return None if node.target == "add_" else first  # which changes its first operand

    def take_following(self) -> None:
        self.nodes += self.nodes[-1].users


def _steps_after(recorded: Trace, convolution: fx.Node, activates: bool) -> _After:
    after = _After([convolution])
    if isinstance(factor := after.other_operand(operator.mul, torch.mul, "mul"), float | int):
        after.factor = factor
        after.take_following()
    if isinstance(plus := after.other_operand(operator.add, torch.add, "add", "add_"), fx.Node):
        after.plus = plus
        after.take_following()
    if activates and (node := after.following()) and (slopes := _slopes(recorded, node)) is not None:
        after.slopes = slopes
        after.take_following()
    return after


def _slopes(recorded: Trace, node: fx.Node) -> Tensor | float | None:
    """What `node` multiplies negative values by, if it is a ReLU of some kind."""
    if node.target in _RELUS:
        return 0.0
    if leaky := _arguments(node, functional.leaky_relu):
        slopes = leaky.get("negative_slope", 0.01)
    else:
        slopes = recorded.constant(_arguments(node, torch.prelu).get("weight"))
    return slopes if isinstance(slopes, Tensor | float) else None


def _substitute(recorded: Trace, nodes: list[fx.Node], layer: nn.Module, inputs: tuple[Any, ...]) -> None:
    with recorded.graph.inserting_after(nodes[-1]):
        nodes[-1].replace_all_uses_with(
            recorded.graph.create_node("call_module", recorded.hold(layer), inputs)
        )
    for node in reversed(nodes):
        recorded.graph.erase_node(node)
