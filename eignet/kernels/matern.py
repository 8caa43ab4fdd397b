"""The Matérn kernel, whose type β can be anything."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array
from eignet.kernels.zonal import ZonalKernel
from eignet.spectral.gegenbauer import degree_frequencies


def matern_spectrum(frequencies: Array, beta: float) -> Array:
    """(1 + λ²/β)^(−β/2)."""
    return np.asarray(np.exp(-beta / 2 * np.log1p(frequencies**2 / beta)))


@dataclass(frozen=True)
class Matern(ZonalKernel):
    """Ĝ(j) = (1 + λ_j²/β)^(−β/2) on S^q. It is continuous for β > q."""

    beta: float

    def coefficients(self, q: int, degrees: ArrayLike) -> Array:
        return matern_spectrum(degree_frequencies(q, degrees), self.beta)

    def type(self, q: int) -> float:
        return self.beta
