"""A cross-domain kernel given as a matrix of its values."""

from typing import Any

import numpy as np
from scipy import linalg

from eignet.arrays import Array, Function, real_array
from eignet.errors import InadmissibleError
from eignet.kernels.differentiable import Regularity
from eignet.kernels.svd import SVD
from eignet.spaces.cloud import fix_signs
from eignet.spaces.finite import FiniteSpace, as_points, hold_out, rows
from eignet.spectral.decay import NOISE, noise_floor, sequence_decay_rate

MIN_SIDE, MAX_ENTRIES = 50, 1 << 26


class MatrixKernel(SVD):
    """G(x_i, y_k) = matrix[i, k], for rows x_i of a space X of the given `dimension`.

    A fifth of the rows is held out for measuring. The singular vectors of the rest are the
    bases, with the frequencies λ_ℓ = ℓ^(1/dimension) of Weyl's law, and β is the slope of
    log Λ_ℓ against log λ_ℓ: infinite if it grows without end, and NaN if it has not settled.
    The rank and the bases stop above the rounding of the entries, as the spectrum shows it.
    `points` are what an own target is given for each row: by default its position in (0, 1).
    """

    def __init__(self, matrix: Array, dimension: int = 1, points: Array | None = None) -> None:
        self.matrix = matrix = real_array(matrix, "a kernel matrix")
        if matrix.ndim != 2 or min(matrix.shape) < MIN_SIDE or matrix.size > MAX_ENTRIES:
            raise InadmissibleError(
                f"a kernel matrix needs at least {MIN_SIDE} rows and columns and at most "
                f"{MAX_ENTRIES:,} entries; this one has the shape {matrix.shape}"
            )
        height, width = matrix.shape
        if points is None:
            points = (np.arange(height)[:, None] + 0.5) / height
        if len(points) != height:
            raise InadmissibleError(f"there are {len(points)} points for {height} rows")
        used, held_out = hold_out(height)
        _, values, right = linalg.svd(
            matrix[used] / np.sqrt(len(used) * width), full_matrices=False
        )
        floor = _rounding_floor(values)
        self._rank = int((values > max(floor, 1e-9 * values[0])).sum())
        # Later singular vectors belong to the sampling, and do not carry over to held-out rows.
        leading = values[: len(values) // 4]
        count = min(len(leading), self._rank)
        if count < 8:
            raise InadmissibleError(f"the matrix has the numerical rank {count}; a sweep needs 8")
        decay = sequence_decay_rate(np.arange(float(len(leading))), leading, floor)
        values, psi = values[:count], fix_signs(right[:count].T * np.sqrt(width))
        frequencies = np.arange(count) ** (1 / dimension)
        phi, columns = matrix @ psi / (width * values), np.arange(width)
        super().__init__(
            FiniteSpace(dimension, points, used, held_out, phi, frequencies),
            FiniteSpace(dimension, as_points(columns), columns, columns[:0], psi, frequencies),
            round(dimension * decay, 2),
        )
        self.singular_values = values

    @property
    def rank(self) -> float:
        return self._rank

    def regularity(self, q: int) -> Regularity:
        # On finitely many points G is continuous, whatever β is, and if it is not known.
        return Regularity(float(np.fmax(self.beta - q, 1e-9)), q)

    def check_order(self, order: float, *, bessel: bool) -> None:
        raise InadmissibleError("a kernel matrix has only the order a = 0")

    def synthesis(self, centers: Array, weights: Array) -> Function:
        values = self.matrix @ np.bincount(rows(centers), weights, self.matrix.shape[1])
        return lambda x: values[rows(x)]

    def features(self, x: Array) -> Function:
        columns = np.ascontiguousarray(self.matrix[rows(x)].T)
        return lambda centers: columns[rows(centers)]

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        return {"centers": rows(centers), "held_out": hold_out(len(self.matrix))[1]}


def _rounding_floor(values: Array) -> float:
    """The size under which singular values come from the rounding of the matrix's entries."""
    # Those of noise fall about like 1/ℓ at most, until they plunge in their later half.
    half = values[: len(values) // 2]
    plateau = noise_floor(np.arange(1.0, len(half) + 1), half, flat=1.5, under=0.01 * values[0])
    return max(plateau, NOISE * values[0])
