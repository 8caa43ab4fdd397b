"""Telling a mesh width, which errors rise with, from a size."""

from collections.abc import Iterable

import numpy as np

from eignet.arrays import Array


def is_width(curves: Iterable[tuple[Array, Array]]) -> bool:
    """Whether x (k,) has fractions, and most of the errors (k, seeds) that go with it rise.

    Errors that rise with a whole number are taken to diverge.
    """
    fractional, rise = False, 0.0
    for x, errors in curves:
        fractional |= bool((x % 1).any())
        rows, seeds = np.nonzero(np.isfinite(errors))
        if len(rows):
            offsets, y = np.log(x[rows]) - np.log(x[rows]).mean(), np.log(errors[rows, seeds])
            rise += np.sign(offsets @ (y - y[0]))
    return fractional and bool(rise > 0)
