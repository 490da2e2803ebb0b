"""Small-matrix algebra that compiles to straight-line code in any dimension.

A loop over stars vectorises only if its body has no inner loops. An `unrolled`
function is plain Python over lists of numbers. It is run once, at compile time, on
stand-ins that record each operation, so its loops and lists leave no trace. The length
of the tuples that it is given fixes the dimension, and their type the precision.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _operator(instruction: str, *, reflected: bool = False) -> Callable[..., Any]:
    def apply(self: "_Traced", other: Any) -> "_Traced":
        operands = [self.value, self.like(other).value]
        emit = getattr(self.builder, instruction)
        return _Traced(self.builder, emit(*(operands[::-1] if reflected else operands)))

    return apply


@dataclass(frozen=True)
class _Traced:
    """A floating-point number in the code that is being generated."""

    builder: Any
    value: Any

    __add__ = __radd__ = _operator("fadd")
    __sub__ = _operator("fsub")
    __rsub__ = _operator("fsub", reflected=True)
    __rtruediv__ = _operator("fdiv", reflected=True)

    def __mul__(self, other: Any) -> Any:
        """A constant zero leaves no code. The compiler keeps it, for fear of NaN."""
        return 0 if other == 0 else _operator("fmul")(self, other)

    __rmul__ = __mul__

    def like(self, other: Any) -> "_Traced":
        """`other`, with a Python constant taken in this number's precision."""
        if isinstance(other, _Traced):
            return other
        return _Traced(self.builder, self.value.type(float(other)))

    def sqrt(self) -> "_Traced":
        root = self.builder.module.declare_intrinsic("llvm.sqrt", [self.value.type])
        return _Traced(self.builder, self.builder.call(root, [self.value]))


def unrolled(length: int | None = None) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function of tuples, which it sees as lists.

    Kernels call it with one argument, the tuple of its arguments; a plain number
    among them stays a number. It returns `length` numbers, or else as many as its
    first argument holds.
    """

    def compile_function(function: Callable[..., Any]) -> Any:
        def typed(context: Any, arguments: Any) -> Any:
            result = types.UniTuple(arguments[0].dtype, length or len(arguments[0]))

            def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
                def trace(kind: Any, value: Any) -> Any:
                    if isinstance(kind, types.Float):
                        return _Traced(builder, value)
                    members = cgutils.unpack_tuple(builder, value)
                    return [trace(*pair) for pair in zip(kind, members, strict=True)]

                numbers = function(*trace(arguments, values[0]))
                return context.make_tuple(builder, result, [n.value for n in numbers])

            return result(arguments), generate

        return intrinsic(typed)

    return compile_function


def _gather(context: Any, array: Any, start: Any, stride: Any, like: Any) -> Any:
    """The tuple `array.flat[start::stride]`, as long as `like`; no bounds check."""
    if array.layout != "C":
        return None

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        first = builder.gep(data, [values[1]], inbounds=True)
        steps = (builder.mul(values[2], values[2].type(n)) for n in range(len(like)))
        items = [builder.load(builder.gep(first, [s], inbounds=True)) for s in steps]
        for item in items:
            item.set_metadata("alias.scope", _gathered(builder.module))
        return context.make_tuple(builder, like, items)

    return like(array, types.intp, types.intp, like), generate


def _put(context: Any, array: Any, index: Any, number: Any) -> Any:
    """`array.flat[index] = number`, in an array that `gather` never reads.

    The compiler need not then check for overlap, which it gives up in a loop that
    gathers some fifty numbers, and leaves that loop scalar.
    """
    if array.layout != "C":
        return None

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        store = builder.store(values[2], builder.gep(data, [values[1]], inbounds=True))
        store.set_metadata("noalias", _gathered(builder.module))
        return context.get_dummy_value()

    return types.none(array, types.intp, array.dtype), generate


def _gathered(module: Any) -> Any:
    """LLVM's name for the memory that `gather` reads."""
    scope = module.add_metadata(["gathered", module.add_metadata(["firstrung"])])
    return module.add_metadata([scope])


gather: Any = intrinsic(_gather)
put: Any = intrinsic(_put)
