"""Operations that move data between lanes: table look-ups and compression."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from eignet.summation.lanes import AVX512, FLOATS, WIDTH, call, operation, read, shuffle, write

ROW = 8
"""The floats in a cache line, in an AVX-512 register, and in a row that `fetch_rows` reads."""

_INDEX = ir.IntType(64)


def split(builder: Any, vector: Any) -> list[Any]:
    """Emit lanes as vectors of `ROW`."""
    return [shuffle(builder, vector, vector, range(i, i + ROW)) for i in range(0, WIDTH, ROW)]


def join(builder: Any, parts: Any) -> Any:
    """Emit vectors end to end."""
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [shuffle(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
    return parts[0]


def _scalars(builder: Any, index: Any) -> list[Any]:
    """Take the lanes apart through memory, which costs less than extracting each."""
    slots = cgutils.alloca_once(builder, _INDEX, size=WIDTH)
    write(builder, slots, index)
    # Atomic loads are the ones that the optimiser does not turn back into extractions.
    return [
        builder.load_atomic(builder.gep(slots, [_INDEX(i)]), "monotonic", 8) for i in range(WIDTH)
    ]


def _gather(builder: Any, matrix: Any, row: Any, index: Any) -> Any:
    result = FLOATS.vector(ir.Undefined)
    for lane, column in enumerate(_scalars(builder, index)):
        result = builder.insert_element(result, builder.load(matrix(row, column)), _INDEX(lane))
    return result


@operation(FLOATS)
def gather(builder: Any, matrix: Any, row: Any, index: Any) -> Any:
    """Return matrix[row, index]."""
    return _gather(builder, matrix, row, index)


@operation(FLOATS)
def pick(builder: Any, matrix: Any, row: Any, index: Any) -> Any:
    """Return matrix[row, index % 16], which AVX-512 does within registers."""
    if not AVX512:
        return _gather(builder, matrix, row, builder.and_(index, index.type([15] * WIDTH)))
    low, high = (read(builder, matrix(row, _INDEX(i)), ROW) for i in (0, ROW))
    name = "llvm.x86.avx512.vpermi2var.pd.512"
    return join(
        builder, [call(builder, name, low.type, low, i, high) for i in split(builder, index)]
    )


@operation(types.UniTuple(FLOATS, ROW))
def fetch_rows(builder: Any, matrix: Any, index: Any) -> Any:
    """Return the columns of matrix[index, :ROW]. Transposing rows beats a gather a column."""
    rows = [read(builder, matrix(i, _INDEX(0)), ROW) for i in _scalars(builder, index)]
    for step in (4, 2, 1):
        low = [c if c & step == 0 else ROW + c - step for c in range(ROW)]
        rows = [
            shuffle(builder, rows[i & ~step], rows[i | step], [c + (i & step) for c in low])
            for i in range(WIDTH)
        ]
    return cgutils.pack_array(builder, [join(builder, rows[c::ROW]) for c in range(ROW)])


@operation(types.intp)
def append(builder: Any, matrix: Any, row: Any, end: Any, value: Any, mask: Any) -> Any:
    """Write the marked lanes from matrix[row, end] on, and return the new end.

    Up to `ROW` further elements are overwritten.
    """
    if not AVX512:
        for lane in map(_INDEX, range(WIDTH)):
            builder.store(builder.extract_element(value, lane), matrix(row, end))
            end = builder.add(end, builder.zext(builder.extract_element(mask, lane), _INDEX))
        return end
    for part, marks in zip(split(builder, value), split(builder, mask), strict=True):
        packed = call(builder, "llvm.x86.avx512.mask.compress.v8f64", part.type, part, part, marks)
        write(builder, matrix(row, end), packed)
        end = builder.add(
            end, builder.ctpop(builder.zext(builder.bitcast(marks, ir.IntType(ROW)), _INDEX))
        )
    return end
