"""The type behind `lanes`, as an extension of numba: LLVM's vector instructions, which it fits to any processor."""

import operator
from collections.abc import Callable
from inspect import Parameter, Signature
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16


class _Vector(types.Type):
    def __init__(self, element: ir.Type) -> None:
        self.native = ir.VectorType(element, WIDTH)
        super().__init__(f"lanes({element})")


register_model(_Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.native))
_NUMBERS, _TRUTHS, _BITS = _Vector(ir.FloatType()), _Vector(ir.IntType(1)), _Vector(ir.IntType(32))
_INT = ir.IntType(32)
_intrinsic: Any = intrinsic  # whose first argument callers do not pass


def _whole(values: Any) -> ir.Constant:
    return ir.Constant(_BITS.native, values)


def _repeat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    one = builder.insert_element(ir.Constant(ir.VectorType(value.type, WIDTH), None), value, _INT(0))
    return builder.shuffle_vector(one, one, _whole(0))


def _call(builder: ir.IRBuilder, name: str, returns: ir.Type, *arguments: ir.Value, **options: Any) -> ir.Value:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", fnty=kind), arguments, **options)


def _operation(arity: int, emit: Callable[..., ir.Value], returns: Any = _NUMBERS, generic: Any = None) -> Any:
    """A function of lanes, or what `generic` does to them, from what it asks of LLVM. A number fills every lane."""
    function = generic or (lambda *arguments: None)

    def typer(*given: types.Type) -> Any:
        return returns if _NUMBERS in given or not generic else None

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        def as_lanes(kind: types.Type, value: ir.Value) -> ir.Value:
            filling = not isinstance(kind, _Vector)
            return _repeat(builder, context.cast(builder, value, kind, types.float32)) if filling else value

        return emit(builder, *map(as_lanes, signature.args, values, strict=True))

    names = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in "abc"[:arity]]
    typer.__signature__ = Signature(names)  # type: ignore[attr-defined]  # numba counts the arguments by it
    type_callable(function)(lambda context: typer)
    for kinds in product((_Vector, types.Number), repeat=arity):
        if _Vector in kinds or not generic:
            lower_builtin(function, *kinds)(lower)
    return function


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _operation(2, getattr(ir.IRBuilder, _instruction), generic=getattr(operator, _prefix + _name))
_operation(2, lambda b, x, y: b.fcmp_ordered("<", x, y), _TRUTHS, operator.lt)
_operation(2, lambda b, x, y: b.fcmp_ordered(">", x, y), _TRUTHS, operator.gt)
_operation(1, lambda b, x: _call(b, "fabs.v16f32", x.type, x), generic=abs)

filled = _operation(1, lambda b, x: x)
where = _operation(3, ir.IRBuilder.select)  # its condition must be lanes too
larger = _operation(2, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
smaller = _operation(2, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
sqrt = _operation(1, lambda b, x: _call(b, "sqrt.v16f32", x.type, x))
places = _operation(0, lambda b: ir.Constant(_NUMBERS.native, list(range(WIDTH))))  # 0, 1, ..., 15
first = _operation(1, lambda b, x: b.extract_element(x, _INT(0)), types.float32)
total = _operation(
    1,
    lambda b, x: _call(b, "vector.reduce.fadd.v16f32", x.type.element, x.type.element(-0.0), x, fastmath=["reassoc"]),
    types.float32,
)
largest = _operation(
    1, lambda b, x: _call(b, "vector.reduce.fmax.v16f32", x.type.element, x, fastmath=["nnan"]), types.float32
)
rounded = _operation(1, lambda b, x: _call(b, "rint.v16f32", x.type, x))
bits = _operation(1, lambda b, x: b.bitcast(x, _BITS.native), _BITS)
# From a number's bits: about its logarithm to base 2, as a whole number; and the number times a whole power of 2.
exponent = _operation(1, lambda b, x: b.sitofp(b.ashr(b.sub(x, _whole(0x3F3504F3)), _whole(23)), _NUMBERS.native))
scaled = _operation(
    2, lambda b, x, power: b.bitcast(b.add(x, b.shl(b.fptosi(power, x.type), _whole(23))), _NUMBERS.native)
)


def _access(context: Any, builder: ir.IRBuilder, kind: Any, row: Any, start: Any) -> tuple[Any, Any, Any, Any]:
    """The type of 16 of a row's entries, their address, whether the row has them all, and which it has."""
    array = context.make_array(kind)(context, builder, row)
    stored = ir.VectorType(context.get_value_type(kind.dtype), WIDTH)
    left = builder.sub(builder.extract_value(array.shape, 0), start)
    present = builder.icmp_signed("<", _whole(list(range(WIDTH))), _repeat(builder, builder.trunc(left, _INT)))
    address = builder.bitcast(builder.gep(array.data, [start]), stored.as_pointer())
    return stored, address, builder.icmp_signed(">=", left, left.type(WIDTH)), present


def _is_row(kind: Any) -> bool:
    return kind.ndim == 1 and kind.layout == "C" and kind.dtype in types.real_domain


@_intrinsic
def load(typing: Any, row: Any, start: Any) -> Any:
    """row[start : start + 16], of a contiguous row of floats, with 0 past its end."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        stored, address, whole, present = _access(context, builder, row, *values)
        name = f"masked.load.v16f{row.dtype.bitwidth}.p0"
        with builder.goto_entry_block():
            found = builder.alloca(stored)
        with builder.if_else(whole, likely=True) as (plain, masked):  # masks are slow on some processors
            with plain:
                builder.store(builder.load(address, align=4), found)
            with masked:
                builder.store(_call(builder, name, stored, address, _INT(4), present, stored(None)), found)
        return builder.fptrunc(builder.load(found), _NUMBERS.native)

    return (_NUMBERS(row, types.intp), emit) if _is_row(row) else None


@_intrinsic
def store(typing: Any, row: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`. Lanes past the row's end are dropped."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        stored, address, whole, present = _access(context, builder, row, *values[:2])
        value, name = builder.fpext(values[2], stored), f"masked.store.v16f{row.dtype.bitwidth}.p0"
        with builder.if_else(whole, likely=True) as (plain, masked):
            with plain:
                builder.store(value, address, align=4)
            with masked:
                _call(builder, name, ir.VoidType(), value, address, _INT(4), present)

    return (types.void(row, types.intp, _NUMBERS), emit) if _is_row(row) else None
