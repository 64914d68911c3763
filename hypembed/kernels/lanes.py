"""A cache line of floats that compiled code handles as one value, with the usual operators.

That is eight lanes of float64, or sixteen of float32. A formula that uses only operators, `min`,
`max`, `abs` and `math.sqrt` thus serves one number or many. A comparison gives 1.0 or 0.0 in each
lane, which multiplies as a Python bool does. LLVM maps the lanes onto whatever vector registers the
processor has. numba's own vectoriser cannot be relied on for this: it gives up on short loops, and
on any that calls `exp` or `log`.

Formulas work in float64. Lanes of float32 are for the sums and products of rows' coordinates.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from hypembed.kernels.compiling import inlined

CACHE_LINE = 64
LANES = 8
"""The float64 numbers in a cache line."""
Numbers: TypeAlias = Any
"""One float, or lanes of them."""

_BITS = ir.VectorType(ir.IntType(64), LANES)
_WORD = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, number: Any, element: Any) -> None:
        super().__init__(f"lanes of {number}")
        self.number, self.vector = number, ir.VectorType(element, 8 * CACHE_LINE // number.bitwidth)


register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_lanes = LanesType(types.float64, ir.DoubleType())
_LANES_OF = {types.float64: _lanes, types.float32: LanesType(types.float32, ir.FloatType())}
_VECTOR = _lanes.vector


def _lanes_among(*kinds: Any) -> Any:
    """The one kind of lanes among these types, or None. Two kinds do not mix."""
    found = {kind for kind in kinds if isinstance(kind, LanesType)}
    return found.pop() if len(found) == 1 else None


def _vector(context: Any, builder: Any, value: Any, kind: Any, lanes: Any) -> Any:
    """`value` if it is such lanes already, and otherwise that number in every lane."""
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, lanes.number)
    first = builder.insert_element(lanes.vector(None), number, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_WORD, lanes.vector.count)(None))


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    kind, vector = ir.FunctionType(result, [value.type for value in values]), values[-1].type
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, name), values, **options
    )


def _unary(emit: Callable[[Any, Any], Any], result: Any = _lanes) -> Any:
    def typed(typing_context, value):  # type: ignore[no-untyped-def]
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, _vector(context, builder, values[0], value, _lanes))

        return result(value), generate

    return intrinsic(typed)


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(typing_context, left, right):  # type: ignore[no-untyped-def]
        lanes = _lanes_among(left, right)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, (left, right), strict=True)
            return emit(builder, *(_vector(context, builder, *pair, lanes) for pair in pairs))

        return lanes(left, right), generate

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
            (lambda left, right: version(left, right)) if _lanes_among(left, right) else None
        )
    )


def _arithmetic(name: str) -> Any:
    return _binary(lambda builder, *sides: getattr(builder, name)(*sides, flags=["contract"]))


def _comparison(symbol: str) -> Any:
    return _binary(
        lambda builder, *sides: builder.uitofp(builder.fcmp_ordered(symbol, *sides), sides[0].type)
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


@intrinsic  # type: ignore[untyped-decorator]
def lane_sum(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = value.vector.element(-0.0)
        return _call(
            builder, "vector.reduce.fadd", start.type, start, *values, fastmath=["reassoc"]
        )

    return value.number(value), generate


@intrinsic  # type: ignore[untyped-decorator]
def lane_sums(typing_context: Any, first: Any, second: Any, third: Any) -> Any:
    """`lane_sum` of all three, in half the instructions: they share a vector as they shrink."""
    count = first.vector.count

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def halved(left: Any, right: Any, size: int) -> Any:
            """Each run of `size` lanes, in `left` and then `right`, as the sum of its halves."""
            lows = [lane for lane in range(2 * count) if lane % size < size // 2]
            picks = (
                ir.VectorType(_WORD, count)([low + shift for low in lows])
                for shift in (0, size // 2)
            )
            return builder.fadd(*(builder.shuffle_vector(left, right, pick) for pick in picks))

        a, b, c = values
        sums, size = halved(halved(a, b, count), halved(c, c, count), count // 2), count // 4
        while size > 1:
            sums, size = halved(sums, sums, size), size // 2
        totals = [builder.extract_element(sums, _WORD(lane)) for lane in range(3)]
        return context.make_tuple(builder, signature.return_type, totals)

    return types.UniTuple(first.number, 3)(first, second, third), generate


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
lane_min = _unary(_least, types.float64)
nearest_whole = _unary(lambda builder, value: _call(builder, "rint", _VECTOR, value))
power_of_two = _unary(_power_of_two)
binary_exponent = _unary(_binary_exponent)


def _element(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    """A pointer to the element at `position` of a contiguous array, with any number of axes."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [position])


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    """A pointer to the lanes that start there."""
    first = _element(context, builder, kind, array, position)
    return builder.bitcast(first, _LANES_OF[kind.dtype].vector.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def lane_count(typing_context: Any, array: Any) -> Any:
    """How many lanes `load` takes from this array, as a constant."""
    count = _LANES_OF[array.dtype].vector.count
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic  # type: ignore[untyped-decorator]
def zero_lanes(typing_context: Any, array: Any) -> Any:
    """Zeros, of the kind that `load` takes from this array."""
    lanes = _LANES_OF[array.dtype]
    return lanes(array), lambda *_: lanes.vector(None)


@intrinsic  # type: ignore[untyped-decorator]
def load(typing_context: Any, array: Any, position: Any) -> Any:
    """The lanes that start at `position` of a float32 or float64 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES_OF[array.dtype](array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing_context: Any, array: Any, position: Any, value: Any) -> Any:
    """Write lanes, or one number in every lane, from `position` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _vector(context, builder, values[2], value, _LANES_OF[array.dtype])
        builder.store(vector, _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def unpacked(typing_context: Any, array: Any, words: Any) -> Any:
    """The bits of float64 lanes, as lanes of this array's kind. A *word* holds two float32."""
    lanes = _LANES_OF[array.dtype]
    return lanes(array, _lanes), lambda _, builder, __, values: builder.bitcast(
        values[1], lanes.vector
    )


@intrinsic  # type: ignore[untyped-decorator]
def word_sums(typing_context: Any, value: Any) -> Any:
    """The sum of the lanes in each word, as float64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if value == _lanes:
            return values[0]
        picks = (ir.VectorType(_WORD, LANES)([*range(odd, 2 * LANES, 2)]) for odd in range(2))
        halves = (builder.shuffle_vector(values[0], values[0], pick) for pick in picks)
        return builder.fpext(builder.fadd(*halves), _VECTOR)

    return _lanes(value), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    """Hint that the element at `position` is about to be read."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, _WORD, _WORD, _WORD])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(_element(context, builder, array, *values), pointer)
        read, keep_close, data = _WORD(0), _WORD(3), _WORD(1)
        builder.call(function, [address, read, keep_close, data])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


# `math.exp`, `math.log1p` and `math.atan2` on lanes, by series that are exact to rounding.

_EXP = tuple(1 / math.factorial(power) for power in range(14))
_ARTANH_RATIO = tuple(1 / (2 * power + 1) for power in range(10))
_ARCTAN_RATIO = tuple((-1) ** power / (2 * power + 1) for power in range(12))
_LN2 = math.log(2)
# Below this the result is taken as zero, since products of it would be subnormal, and slow.
_LEAST_EXPONENT = -300.0


@inlined
def polynomial(coefficients: tuple[float, ...], value: Numbers) -> Numbers:
    """An even number of terms, lowest first. Two chains, in the square, halve the latency."""
    square, last = value * value, len(coefficients) - 1
    total = coefficients[last] * value + coefficients[last - 1]
    for power in range(last - 2, 0, -2):
        total = total * square + (coefficients[power] * value + coefficients[power - 1])
    return total


@inlined
def _exp(value: Numbers) -> Numbers:
    """For values up to 700."""
    bounded = max(value, _LEAST_EXPONENT)
    twos = nearest_whole(bounded * (1 / _LN2))
    return polynomial(_EXP, bounded - twos * _LN2) * power_of_two(twos) * (value > _LEAST_EXPONENT)


@inlined
def _log1p(value: Numbers) -> Numbers:
    """For values from 0. 1 + value = 2^twos (1 + rest), and `rest` is never rounded against 1."""
    twos = binary_exponent((1 + value) * math.sqrt(2))
    shrink = power_of_two(-twos)
    rest = value * shrink + (shrink - 1)
    ratio = rest / (2 + rest)
    return twos * _LN2 + 2 * ratio * polynomial(_ARTANH_RATIO, ratio * ratio)


@inlined
def _atan2(rise: Numbers, run: Numbers) -> Numbers:
    """In the first quadrant. The angle is halved three times, to where the series is quick."""
    for _ in range(3):
        run = run + math.sqrt(rise * rise + run * run)
    tangent = rise / run
    return 8 * tangent * polynomial(_ARCTAN_RATIO, tangent * tangent)


extend_unary(math.exp, _exp)
extend_unary(math.log1p, _log1p)
extend_binary(math.atan2, _atan2)
