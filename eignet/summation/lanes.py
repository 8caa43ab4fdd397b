"""A numba type that holds `WIDTH` numbers in vector registers, one for each point of a tile.

Lanes take arithmetic, comparisons and bit operations, with each other and with scalars. Writing
the vectors out, where the optimiser would have to find them, makes the loops' speed independent
of the dimension and quick to compile. LLVM splits them into whatever registers the processor has.

Nothing here checks bounds or wraps a negative index.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from eignet.arrays import Array

AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
WIDTH = 32 if AVX512 else 8
"""Four registers with AVX-512 or NEON and two with AVX2, so that four sums stay in registers."""

ROUNDER = 1.5 * 2.0**52
"""Adding this rounds a float to a whole number, which then stands in the last bits."""

Lanes = Any
"""Stands for the numba type in annotations."""


class _Lanes(types.Type):
    def __init__(self, scalar: Any, element: ir.Type) -> None:
        self.scalar = scalar
        self.vector = ir.VectorType(element, WIDTH)
        super().__init__(f"Lanes[{scalar}]")


FLOATS = _Lanes(types.float64, ir.DoubleType())
INTEGERS = _Lanes(types.int64, ir.IntType(64))
MASK = _Lanes(types.boolean, ir.IntType(1))


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.vector)  # type: ignore[no-untyped-call]


def aligned(rows: int, columns: int) -> Array:
    """Allocate a matrix of zeros that starts on a cache line, where vectors load fastest."""
    memory = np.zeros(rows * columns + 8)
    start = -memory.ctypes.data // 8 % 8
    return memory[start : start + rows * columns].reshape(rows, columns)


def shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    """Emit the vector of the given elements of two vectors laid end to end."""
    order = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def call(builder: Any, name: str, result: ir.Type, *args: Any) -> Any:
    """Emit a call of one of LLVM's intrinsics."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _broadcast(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    vector = ir.VectorType(value.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    return shuffle(builder, first, first, [0] * WIDTH)


def _widen(context: Any, builder: Any, value: Any, given: Any, kind: _Lanes) -> Any:
    if isinstance(given, _Lanes):
        return value
    return _broadcast(builder, context.cast(builder, value, given, kind.scalar))


def _define(operation: Any, instructions: dict[_Lanes, str], *, compares: bool = False) -> None:
    def kind_of(*operands: Any) -> Any:
        return next((kind for kind in operands if isinstance(kind, _Lanes)), None)

    def result(left: Any, right: Any) -> Any:
        kind = kind_of(left, right)
        return (MASK if compares else kind) if kind in instructions else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = kind_of(*signature.args)
        a, b = (
            _widen(context, builder, *pair, kind) for pair in zip(args, signature.args, strict=True)
        )
        if compares:
            compare = builder.fcmp_ordered if kind == FLOATS else builder.icmp_signed
            return compare(instructions[kind], a, b)
        # "contract" lets a product and a sum fuse, and allows no other rewriting.
        return getattr(builder, instructions[kind])(a, b, flags=["contract"] * (kind == FLOATS))

    in_place = [] if compares else [getattr(operator, "i" + operation.__name__.rstrip("_"))]
    for name in [operation, *in_place]:
        type_callable(name)(lambda context: result)
        for operands in [(_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)]:
            lower_builtin(name, *operands)(emit)


_define(operator.add, {FLOATS: "fadd"})
_define(operator.sub, {FLOATS: "fsub", INTEGERS: "sub"})
_define(operator.mul, {FLOATS: "fmul"})
_define(operator.truediv, {FLOATS: "fdiv"})
_define(operator.and_, {INTEGERS: "and_", MASK: "and_"})
_define(operator.or_, {INTEGERS: "or_"})
_define(operator.xor, {MASK: "xor"})
_define(operator.rshift, {INTEGERS: "lshr"})
_define(operator.lt, {FLOATS: "<"}, compares=True)
_define(operator.gt, {FLOATS: ">"}, compares=True)
_define(operator.ne, {INTEGERS: "!="}, compares=True)


def operation(result: Any) -> Callable[[Any], Callable[..., Any]]:
    """Make `emit(builder, *values)` callable from compiled code, where it returns a `result`.

    A matrix argument arrives as the function from a row and a column to that element's address.
    """

    def convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            matrix = context.make_array(kind)(context, builder, value)
            return lambda *index: cgutils.get_item_pointer(context, builder, kind, matrix, index)
        if isinstance(kind, types.Integer):
            return context.cast(builder, value, kind, types.intp)
        return value

    def register(emit: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, args[0]), strict=True)
            return emit(builder, *(convert(context, builder, *pair) for pair in pairs))

        def resolve(typing: Any, *args: Any) -> Any:
            return result(types.StarArgTuple.from_types(args)), lower

        resolve.__name__, resolve.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(resolve)

    return register


def read(builder: Any, address: Any, count: int) -> Any:
    """Emit a load of `count` consecutive floats."""
    vector = ir.VectorType(ir.DoubleType(), count)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=8)


def write(builder: Any, address: Any, value: Any) -> None:
    """Emit a store of a vector."""
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=8)


@operation(FLOATS)
def load(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return matrix[row, column : column + WIDTH]."""
    return read(builder, matrix(row, column), WIDTH)


@operation(types.void)
def store(builder: Any, matrix: Any, row: Any, column: Any, value: Any) -> None:
    """Set matrix[row, column : column + WIDTH] to lanes or to a float."""
    write(builder, matrix(row, column), _broadcast(builder, value))


@operation(types.void)
def prefetch(builder: Any, matrix: Any, row: Any, column: Any) -> None:
    """Start bringing matrix[row, column] into the cache."""
    address = builder.bitcast(matrix(row, column), cgutils.voidptr_t)
    for_reading, keep, as_data = map(ir.IntType(32), (0, 3, 1))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep, as_data)


@operation(FLOATS)
def splat(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return matrix[row, column] in every lane."""
    return _broadcast(builder, builder.load(matrix(row, column)))


@operation(FLOATS)
def full(builder: Any, value: Any) -> Any:
    """Return a float in every lane."""
    return _broadcast(builder, value)


@operation(FLOATS)
def where(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Choose by lane between two lanes or floats."""
    return builder.select(mask, _broadcast(builder, yes), _broadcast(builder, no))


@operation(FLOATS)
def magnitude(builder: Any, value: Any) -> Any:
    """Return the absolute values."""
    return call(builder, f"llvm.fabs.v{WIDTH}f64", value.type, value)


@operation(INTEGERS)
def to_bits(builder: Any, value: Any) -> Any:
    """View floats as integers."""
    return builder.bitcast(value, INTEGERS.vector)


@operation(FLOATS)
def from_bits(builder: Any, value: Any) -> Any:
    """View integers as floats."""
    return builder.bitcast(value, FLOATS.vector)


@operation(MASK)
def first_lanes(builder: Any, count: Any) -> Any:
    """Mark the first `count` lanes."""
    return builder.icmp_signed("<", INTEGERS.vector(list(range(WIDTH))), _broadcast(builder, count))


@operation(types.boolean)
def any_lane(builder: Any, mask: Any) -> Any:
    """Tell whether a mask marks any lane."""
    return builder.icmp_unsigned(
        "!=", builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(WIDTH)(0)
    )


@operation(types.float64)
def total(builder: Any, value: Any) -> Any:
    """Add the lanes up, pairwise."""
    while (half := value.type.count // 2) > 0:
        low, high = (shuffle(builder, value, value, range(i, i + half)) for i in (0, half))
        value = builder.fadd(low, high)
    return builder.extract_element(value, ir.IntType(32)(0))
