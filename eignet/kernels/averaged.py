"""The rotation-averaged kernel of the paper's introduction."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.derived import DerivedKernel
from eignet.kernels.rotations import as_rotations, check_dimension, check_group
from eignet.kernels.spectral import typical_centers
from eignet.kernels.zonal import ZonalKernel, series_table
from eignet.spectral.gegenbauer import root_multiplicities
from eignet.spectral.measures import SignedMeasure
from eignet.summation import ZonalTable
from eignet.targets.base import Target


class Averaged(DerivedKernel):
    """(1/m) Σ_R G(x·Ry) over a finite group of m rotations, for targets that it leaves alone."""

    def __init__(self, inner: ZonalKernel, group: ArrayLike) -> None:
        super().__init__(inner)
        self.group = as_rotations(group)
        check_group(self.group)

    @property
    def theorem(self) -> str:
        return "3.2"

    def check(self, target: Target) -> None:
        super().check(target)
        check_dimension(self.group, target.space.dim)
        x = target.space.sample(256, np.random.default_rng(0))
        values = np.stack([target(x @ rotation.T) for rotation in self.group])
        if (share := values.std(axis=0).mean() / max(np.abs(values).mean(), 1e-300)) > 1e-7:
            raise InadmissibleError(
                f"the target is not invariant under the group (it moves by {share:.2g} of its "
                "size), so errors would level off: average it, or take a group that fixes it"
            )

    def plain(self, centers: Array, weights: Array) -> tuple[Array, Array]:
        orbits = np.vstack([centers @ rotation.T for rotation in self.group])
        return orbits, np.tile(weights / len(self.group), len(self.group))

    def features(self, x: Array) -> Function:
        features = self.inner.features(x)
        return lambda centers: (
            np.asarray(sum(features(centers @ r.T) for r in self.group)) / len(self.group)
        )

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        return super().arrays(centers, weights) | {"group": self.group}

    @cached_property
    def _overlap(self) -> ZonalTable:
        """⟨G(·, y), G(·, z)⟩ = Σ Ĝ(j)² d_j P_j(y·z)."""
        q = self.group.shape[1] - 1
        amplitudes = self.inner.amplitudes(q)[:2048]
        return series_table(q, (amplitudes / root_multiplicities(q, len(amplitudes))) ** 2)

    def mean_square(self, q: int, measure: SignedMeasure) -> float:
        y = typical_centers(measure)
        cosines = [np.einsum("ij,ij->i", y @ rotation.T, y) for rotation in self.group]
        return float(np.mean([self._overlap(1 - t).mean() for t in cosines]))
