"""Recording what a module does, as a torch.fx graph of functions and constant tensors.

torch.fx's own tracer patches `nn.Module` while it works, which would break networks on other threads.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from torch import Tensor, fx, nn
from torch.fx.proxy import Attribute, GraphAppendingTracer

from grainless.backends.devices import CPU


@dataclass(frozen=True)
class Call:
    """How a module is called: with so many tensors by position, and these by name."""

    count: int
    names: tuple[str, ...]


@contextmanager
def noting_calls(network: nn.Module) -> Iterator[dict[nn.Module, Call | None]]:
    """How each part of `network` is called in the block. None if it varies, or not with tensors alone."""
    calls: dict[nn.Module, Call | None] = {}

    def note(module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        call = Call(len(args), tuple(kwargs))
        are_tensors = all(isinstance(value, Tensor) for value in (*args, *kwargs.values()))
        calls[module] = call if are_tensors and calls.get(module, call) == call else None

    hooks = [module.register_forward_pre_hook(note, with_kwargs=True) for module in network.modules()]
    try:
        yield calls
    finally:
        for hook in hooks:
            hook.remove()


class _Proxy(fx.Proxy):
    device = CPU

    def __getattr__(self, name: str) -> Attribute:
        return _Attribute(self, name)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """As torch's own, which tells a method from a function by a table that takes 0.1 s to build."""
        leaves: list[Any] = []
        fx.node.map_aggregate((args, kwargs), leaves.append)
        tracer = next(leaf.tracer for leaf in leaves if isinstance(leaf, fx.Proxy))
        name: str = function.__name__
        if getattr(Tensor, name, None) is function:
            return tracer.create_proxy("call_method", name, args, kwargs or {})
        return tracer.create_proxy("call_function", function, args, kwargs or {})


class _Attribute(_Proxy, Attribute):
    pass


class Trace(GraphAppendingTracer):
    """Work on the weights alone is done at once, so that a kernel which is computed becomes a constant."""

    def __init__(self) -> None:
        super().__init__(fx.Graph())
        self._held: dict[str, Any] = {}

    def proxy(self, node: fx.Node) -> fx.Proxy:
        return _Proxy(node, self)

    def hold(self, value: Tensor | nn.Module) -> str:
        """The name by which the graph can reach `value`."""
        name = f"held_{len(self._held)}"
        self._held[name] = value
        return name

    def layer(self, node: fx.Node) -> Any:
        """The module that `node` calls."""
        return self._held[str(node.target)]

    def constant(self, argument: Any) -> Any:
        """The tensor behind a node, if it is a constant one. Anything else is returned as it is."""
        is_constant = isinstance(argument, fx.Node) and argument.op == "get_attr"
        return self._held[argument.target] if is_constant else argument

    def create_arg(self, a: Any) -> Any:
        return (
            self.graph.create_node("get_attr", self.hold(a))
            if isinstance(a, Tensor)
            else super().create_arg(a)
        )

    def as_function(self) -> Callable[..., Any]:
        for node in self.graph.find_nodes(op="get_attr"):
            if not node.users:
                self.graph.erase_node(node)
        forward: Callable[..., Any] = fx.GraphModule(self._held, self.graph).forward
        return forward


def trace(module: nn.Module, call: Call) -> Trace | None:
    """None if what `module` does depends on the sizes or the values of its inputs."""
    recorded = Trace()
    args = [recorded.proxy(recorded.graph.placeholder(f"input_{index}")) for index in range(call.count)]
    kwargs = {name: recorded.proxy(recorded.graph.placeholder(name)) for name in call.names}
    attributes = {part: dict(vars(part)) for part in module.modules()}
    try:
        recorded.graph.output(recorded.create_arg(module(*args, **kwargs)))
    except Exception:  # code that needs a real tensor can fail in any way
        return None
    finally:
        for part, before in attributes.items():  # or one that stores a tensor would keep its stand-in
            vars(part).clear()
            vars(part).update(before)
    return recorded
