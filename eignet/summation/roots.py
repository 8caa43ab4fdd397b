"""Square roots of lanes."""

import sys
from typing import Any

from llvmlite import ir

from eignet.summation.lanes import AVX512, FLOATS, call, operation
from eignet.summation.shuffles import ROW, join, split


@operation(FLOATS)
def square_root(builder: Any, value: Any) -> Any:
    """Return the roots of finite, non-negative lanes, to within rounding.

    The divider is the slowest unit, so with AVX-512 the multipliers take every other register.
    """
    roots = [
        _refined_estimate(builder, part)
        if AVX512 and i % 2
        else call(builder, f"llvm.sqrt.v{ROW}f64", part.type, part)
        for i, part in enumerate(split(builder, value))
    ]
    return join(builder, roots)


def _refined_estimate(builder: Any, s: Any) -> Any:
    """With y ≈ 1/√s to 14 bits and e = 1 − s·y², √s = s·y·(1 + e/2 + 3e²/8 + 5e³/16)."""
    tiny, one, *series = (s.type([c] * ROW) for c in (sys.float_info.min, 1.0, 3 / 8, 0.5))

    def fused(*operands: Any) -> Any:
        return call(builder, f"llvm.fma.v{ROW}f64", s.type, *operands)

    estimate = "llvm.x86.avx512.rsqrt14.pd.512"
    y = call(builder, estimate, s.type, builder.fadd(s, tiny), s, ir.IntType(ROW)(-1))
    root = builder.fmul(s, y)
    e = fused(builder.fneg(root), y, one)
    tail = s.type([5 / 16] * ROW)
    for coefficient in series:
        tail = fused(tail, e, coefficient)
    return fused(builder.fmul(root, e), tail, root)
