"""Products with a triangular matrix that is smooth away from its diagonal, in linear time.

This is the method of Alpert and Rokhlin (1991) for Legendre expansions: blocks that lie as far from
the diagonal as they are wide are replaced by their polynomial interpolants. Each entry keeps its
relative accuracy, so tiny sums do too, which an FFT would lose.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eignet.arrays import Array, Indices

_LEAF = 64
_NODES = 20  # Each gains a factor 3 + √8.


def padded_length(count: int) -> int:
    """The length that `triangular_sums` extends a vector of this length to."""
    return max(1 << (count - 1).bit_length(), 2 * _LEAF)


def triangular_sums(vector: Array, toeplitz: Array, hankel: Array) -> Array:
    """Σ_(m>n) toeplitz[m − n − 1] · hankel[m + n − 1] · vector[m], for each n.

    Both tables must be smooth like a power of their index, and be twice the `padded_length` long.
    """
    size = padded_length(len(vector))
    padded = np.pad(vector, (0, size - len(vector)))
    sums = _near_sums(padded, toeplitz, hankel)
    width = _LEAF
    while 4 * width <= size:
        nodes, lagrange = _interpolation(width)
        moments = padded.reshape(-1, width) @ lagrange
        at_nodes = np.zeros_like(moments)
        gaps, totals = nodes - nodes[:, None] - 1, nodes + nodes[:, None] - 1
        # The blocks that neither touch the diagonal's nor lie in a block of twice the width.
        for offset, stride in ((2, 1), (3, 2)):
            rows = np.arange(0, len(moments) - offset, stride)
            entries = hankel[((2 * rows + offset) * width)[:, None, None] + totals]
            entries *= toeplitz[offset * width + gaps]
            at_nodes[rows] += np.einsum("bij,bj->bi", entries, moments[rows + offset])
        sums += (at_nodes @ lagrange.T).ravel()
        width *= 2
    return sums[: len(vector)]


def _near_sums(vector: Array, toeplitz: Array, hankel: Array) -> Array:
    """The terms with m in the same leaf as n, or in the next."""
    span, leaves = 2 * _LEAF, len(vector) // _LEAF
    columns = sliding_window_view(np.pad(vector, (0, _LEAF)), span)[::_LEAF]
    by_total = sliding_window_view(np.pad(hankel, (1, span)), span)
    sums = np.empty((leaves, _LEAF))
    for i in range(_LEAF):
        later = slice(i + 1, None)
        terms = by_total[i::span][:leaves, later] * columns[:, later]
        sums[:, i] = terms @ toeplitz[: span - i - 1]
    return sums.ravel()


@cache
def _interpolation(width: int) -> tuple[Indices, Array]:
    """Whole numbers near Chebyshev's points in [0, width), and their Lagrange basis there."""
    ranks = np.arange(_NODES)
    shares = np.sin(ranks * (np.pi / 2 / (_NODES - 1))) ** 2
    nodes = ranks + np.rint(shares * (width - _NODES)).astype(np.int64)  # All are distinct.
    weights = 1 / ((nodes[:, None] - nodes) / width + np.eye(_NODES)).prod(axis=1)
    gaps = np.arange(float(width))[:, None] - nodes
    gaps[nodes, ranks] = 1e-200  # At its node, one term of the barycentric formula is all.
    terms = weights / gaps
    return nodes, terms / terms.sum(axis=1, keepdims=True)
