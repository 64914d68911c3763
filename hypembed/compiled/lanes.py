"""Eight float64 values that compiled code handles as one, with the usual operators.

A formula that uses only operators, `min`, `max`, `abs` and `math.sqrt` thus serves one number or
eight. A comparison gives 1.0 or 0.0 in each lane, which multiplies as a Python bool does. LLVM
maps the lanes onto whatever vector registers the processor has. numba's own vectoriser cannot be
relied on for this: it gives up on short loops, and on any that calls `exp` or `log`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
Numbers: TypeAlias = Any
"""One float, or lanes of them."""

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_WORD = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = LanesType("lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """`value` if it is lanes already, and otherwise that number in every lane."""
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(None), number, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_WORD, LANES)(None))


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, values, **options)


def _unary(emit: Callable[[Any, Any], Any], result: Any = _lanes) -> Any:
    def typed(typing_context, value):  # type: ignore[no-untyped-def]
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, _vector(context, builder, values[0], value))

        return result(value), generate

    return intrinsic(typed)


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(typing_context, left, right):  # type: ignore[no-untyped-def]
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, (left, right), strict=True)
            return emit(builder, *(_vector(context, builder, *pair) for pair in pairs))

        return _lanes(left, right), generate

    return intrinsic(typed)


def extend_unary(function: Callable[..., Any], version: Any) -> None:
    """Have compiled code call `version` where `function` is given lanes."""
    overload(function, jit_options={"forceinline": True, "_nrt": False})(
        lambda value: (lambda value: version(value)) if value == _lanes else None
    )


def extend_binary(function: Callable[..., Any], version: Any) -> None:
    """Have compiled code call `version` where either argument of `function` is lanes."""
    overload(function, jit_options={"forceinline": True, "_nrt": False})(
        lambda left, right: (
            (lambda left, right: version(left, right)) if _lanes in (left, right) else None
        )
    )


def _arithmetic(name: str) -> Any:
    return _binary(lambda builder, *sides: getattr(builder, name)(*sides, flags=["contract"]))


def _comparison(symbol: str) -> Any:
    return _binary(
        lambda builder, *sides: builder.uitofp(builder.fcmp_ordered(symbol, *sides), _VECTOR)
    )


def _extreme(symbol: str) -> Any:
    return _binary(
        lambda builder, *sides: builder.select(builder.fcmp_ordered(symbol, *sides), *sides)
    )


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    extend_binary(getattr(operator, _name), _arithmetic(_instruction))
    extend_binary(getattr(operator, f"i{_name}"), _arithmetic(_instruction))
extend_binary(operator.lt, _comparison("<"))
extend_binary(operator.gt, _comparison(">"))
extend_binary(min, _extreme("<"))
extend_binary(max, _extreme(">"))
extend_unary(operator.neg, _unary(lambda builder, value: builder.fneg(value)))
extend_unary(abs, _unary(lambda builder, value: _call(builder, "fabs", _VECTOR, value)))
extend_unary(math.sqrt, _unary(lambda builder, value: _call(builder, "sqrt", _VECTOR, value)))


def _sum(builder: Any, value: Any) -> Any:
    start = ir.DoubleType()(-0.0)
    return _call(builder, "vector.reduce.fadd", start.type, start, value, fastmath=["reassoc"])


def _least(builder: Any, value: Any) -> Any:
    return _call(builder, "vector.reduce.fmin", ir.DoubleType(), value, fastmath=["nnan"])


def _power_of_two(builder: Any, exponent: Any) -> Any:
    # Adding 2^52 leaves the biased exponent in the low bits, from where it is shifted into place.
    biased = builder.bitcast(builder.fadd(exponent, _VECTOR([2.0**52 + 1023] * LANES)), _BITS)
    return builder.bitcast(builder.shl(biased, _BITS([52] * LANES)), _VECTOR)


def _binary_exponent(builder: Any, value: Any) -> Any:
    biased = builder.lshr(builder.bitcast(value, _BITS), _BITS([52] * LANES))
    return builder.sitofp(builder.sub(biased, _BITS([1023] * LANES)), _VECTOR)


spread = _unary(lambda builder, value: value)
lane_sum = _unary(_sum, types.float64)
lane_min = _unary(_least, types.float64)
nearest_whole = _unary(lambda builder, value: _call(builder, "rint", _VECTOR, value))
power_of_two = _unary(_power_of_two)
binary_exponent = _unary(_binary_exponent)


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    """A pointer to the lanes of a contiguous array that start at `position`."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [position])
    stored = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(first, stored.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(typing_context: Any, array: Any, position: Any) -> Any:
    """The lanes that start at `position` of a float32 or float64 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = builder.load(_address(context, builder, array, *values), align=4)
        return found if array.dtype == types.float64 else builder.fpext(found, _VECTOR)

    return _lanes(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing_context: Any, array: Any, position: Any, value: Any) -> Any:
    """Write lanes, or one number in every lane, from `position` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _vector(context, builder, values[2], value)
        if array.dtype == types.float32:
            vector = builder.fptrunc(vector, ir.VectorType(ir.FloatType(), LANES))
        builder.store(vector, _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    """Hint that the element at `position` is about to be read."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, _WORD, _WORD, _WORD])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(_address(context, builder, array, *values), pointer)
        read, keep_close, data = _WORD(0), _WORD(3), _WORD(1)
        builder.call(function, [address, read, keep_close, data])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate
