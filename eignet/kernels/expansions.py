"""Weighted centres as coefficients in a basis, through which a kernel acts by its spectrum."""

from functools import cache

import numpy as np

from eignet.arrays import Array, Function
from eignet.kernels.zonal import Summer, on_sphere, series_table, tabulated
from eignet.spaces.sphere import Sphere
from eignet.spectral import gegenbauer
from eignet.spectral.basis import Basis
from eignet.summation.inputs import matrix, weight_columns
from eignet.summation.threads import in_order, slices

# Centres a transform. Its working copies are several times their size, but whatever their number
# it costs as much as a few centres for each term.
_LEAST_CENTERS, _MOST_CENTERS, _CENTERS_A_TERM = 2**16, 2**19, 8
# By dimension, the most degrees that are summed through the basis. That costs as much as so many
# pairs for each centre, for each point, and for each term.
_MOST_DEGREES = {1: 4096, 2: 256}
_PAIRS_A_CENTER, _PAIRS_A_POINT, _PAIRS_A_TERM = 256, 512, 1024


def moments(basis: Basis, centers: Array, weights: Array, terms: int) -> Array:
    """Σ_j weights[j] φ_ℓ(centers[j]) for ℓ < terms."""
    weight_columns(weights, len(matrix(centers, "centers")))  # A NaN would crash the transform.

    def of(part: slice) -> Array:
        return basis.adjoint(weights[part], centers[part], terms)

    size = min(max(_CENTERS_A_TERM * terms, _LEAST_CENTERS), _MOST_CENTERS)
    if len(weights) <= size:
        return of(slice(None)) if len(weights) else np.zeros(terms)
    pairs = -(-len(weights) // (2 * size))  # An even number of parts keeps two cores busy.
    return sum(in_order(of, slices(len(weights), 2 * pairs)), np.zeros(terms))


def series_summer(q: int, spectrum: Array) -> Summer:
    """Sums of the zonal function with these Ĝ(j), for weights (M,).

    A large sum on S¹ or S² goes through the basis, in a time linear in the centres and the points.
    Any other is by pairs from a table.
    """
    roots = gegenbauer.root_multiplicities(q, len(spectrum))
    from_table = cache(lambda: tabulated(series_table(q, spectrum * roots * roots, resolution=512)))
    if len(spectrum) > _MOST_DEGREES.get(q, 0):
        return from_table()
    basis, factors = Sphere(q).basis, np.repeat(spectrum, np.rint(roots**2).astype(np.int64))

    def prepare(centers: Array, weights: Array) -> Function:
        count = len(on_sphere(centers))
        by_pairs = cache(lambda: from_table()(centers, weights))
        by_basis = cache(
            lambda: basis.synthesis(factors * moments(basis, centers, weights, len(factors)))
        )

        def total(x: Array) -> Array:
            cost = _PAIRS_A_CENTER * count + _PAIRS_A_POINT * len(x) + _PAIRS_A_TERM * len(factors)
            # A search makes many calls at a few hundred points, which share one transform.
            return by_basis()(on_sphere(x)) if 2 * count * len(x) > cost else by_pairs()(x)

        return total

    return prepare
