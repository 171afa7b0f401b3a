"""A thin layer over llvmlite, so that vector code reads as arithmetic."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

INTEGER, FLOAT, POINTER = ir.IntType(64), ir.FloatType(), ir.PointerType()


class Value:
    """An integer, a vector of floats or a pointer to floats, in the function being written."""

    def __init__(self, code: "Code", raw: Any) -> None:
        self.code, self.raw = code, raw

    def _apply(self, operation: str, other: "Value | float") -> "Value":
        builder, right = self.code.builder, self.code.raw(other, self.raw.type)
        if isinstance(self.raw.type, ir.VectorType):
            return Value(self.code, getattr(builder, f"f{operation}")(self.raw, right, flags=("contract",)))
        return Value(self.code, getattr(builder, operation)(self.raw, right))

    def __add__(self, other: "Value | float") -> "Value":
        if isinstance(self.raw.type, ir.PointerType):
            offset = self.code.raw(other, INTEGER)
            return Value(self.code, self.code.builder.gep(self.raw, [offset], source_etype=FLOAT))
        return self._apply("add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._apply("sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._apply("mul", other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self._apply("div", other)

    def __floordiv__(self, other: "Value | int") -> "Value":
        return self._apply("udiv", other)

    def __mod__(self, other: "Value | int") -> "Value":
        return self._apply("urem", other)

    def __and__(self, other: "Value") -> "Value":
        return self._apply("and_", other)

    def __or__(self, other: "Value") -> "Value":
        return self._apply("or_", other)

    def __lt__(self, other: "Value | float") -> "Value":
        builder = self.code.builder
        compare = builder.fcmp_ordered if isinstance(self.raw.type, ir.VectorType) else builder.icmp_signed
        return Value(self.code, compare("<", self.raw, self.code.raw(other, self.raw.type)))

    def __gt__(self, other: int) -> "Value":
        return Value(self.code, self.code.builder.icmp_signed(">", self.raw, INTEGER(other)))

    def equals(self, other: "Value | int") -> "Value":
        return Value(self.code, self.code.builder.icmp_signed("==", self.raw, self.code.raw(other, INTEGER)))

    def at_most(self, other: "Value | int") -> "Value":
        return (self < other).choose(self, other)

    def at_least(self, other: int) -> "Value":
        return (self > other).choose(self, other)

    def choose(self, if_true: "Value", if_false: "Value | float") -> "Value":
        other = self.code.raw(if_false, if_true.raw.type)
        return Value(self.code, self.code.builder.select(self.raw, if_true.raw, other))

    def load(self) -> "Value":
        return Value(self.code, self.code.builder.load(self.raw, align=4, typ=self.code.vector))

    def load_one(self) -> "Value":
        """The float pointed at, in every lane."""
        return Value(self.code, self.code.builder.load(self.raw, align=4, typ=FLOAT)).spread()

    def load_entry(self, index: "Value", type: Any) -> "Value":
        """From a table of 64-bit integers or pointers."""
        return Value(self.code, self.code.builder.load((self + index * 2).raw, align=8, typ=type))

    def spread(self) -> "Value":
        builder, vector = self.code.builder, self.code.vector
        first = builder.insert_element(vector(ir.Undefined), self.raw, INTEGER(0))
        return Value(
            self.code, builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))
        )

    def prefetch(self) -> None:
        word = ir.IntType(32)
        self.code.call("llvm.prefetch.p0", ir.VoidType(), self.raw, word(0), word(3), word(1))

    def store(self, value: "Value") -> None:
        self.code.builder.store(value.raw, self.raw, align=4)


class Code:
    """One function, written by calling Python."""

    def __init__(self, lanes: int, parameters: Mapping[str, Any]) -> None:
        self.vector = ir.VectorType(FLOAT, lanes)
        self._module = ir.Module()
        self._function = ir.Function(self._module, ir.FunctionType(ir.VoidType(), parameters.values()), "run")
        self.builder = ir.IRBuilder(self._function.append_basic_block())
        self.given = {
            name: Value(self, raw) for name, raw in zip(parameters, self._function.args, strict=True)
        }

    def raw(self, value: Value | float, type: Any) -> Any:
        if isinstance(value, Value):
            return value.raw
        return type([float(value)] * type.count) if isinstance(type, ir.VectorType) else type(value)

    @contextmanager
    def loop(
        self, stop: Value | int, start: Value | int = 0, step: int = 1, sums: list[Value] | None = None
    ) -> Iterator[Value]:
        """As `range`, but it always runs once. Values put in `sums` carry over to the next turn."""
        builder, before = self.builder, self.builder.block
        first = [self.raw(start, INTEGER), *(value.raw for value in sums or ())]
        body = builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        carried = [builder.phi(raw.type) for raw in first]
        index, *current = (Value(self, phi) for phi in carried)
        if sums:
            sums[:] = current
        yield index
        following = index + step
        for phi, at_first, later in zip(carried, first, (following, *(sums or ())), strict=True):
            phi.add_incoming(at_first, before)
            phi.add_incoming(later.raw, builder.block)
        after = builder.append_basic_block()
        builder.cbranch((following < stop).raw, body, after)
        builder.position_at_end(after)

    def call(self, intrinsic: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(self._module.declare_intrinsic(intrinsic, fnty=signature), arguments)

    def local(self, floats: int) -> Value:
        """Memory on the stack."""
        with self.builder.goto_block(self._function.entry_basic_block):
            memory = self.builder.alloca(FLOAT, floats)
        memory.type = POINTER
        return Value(self, memory)

    def zeros(self, count: int) -> list[Value]:
        return [Value(self, self.vector(None))] * count

    def when(self, condition: Value) -> Any:
        return self.builder.if_then(condition.raw)

    def branches(self, condition: Value) -> Iterator[bool]:
        """Write one branch for when `condition` holds, and one for when it does not."""
        with self.builder.if_else(condition.raw) as branches:
            for holds, branch in zip((True, False), branches, strict=True):
                with branch:
                    yield holds

    def finish(self) -> str:
        """As LLVM's assembly, in which the function is called "run"."""
        self.builder.ret_void()
        return str(self._module)
