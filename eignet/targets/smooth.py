"""An analytic target."""

import numpy as np
from scipy import special

from eignet.series.base import Series
from eignet.spaces.base import Space
from eignet.spaces.sphere import Sphere
from eignet.targets.base import BuiltIn, Parity, Profile, Target, has_parity
from eignet.targets.spectra import extent, from_basis, from_profile, point_mass


def smooth(space: Space, parity: Parity = "both") -> Target:
    """A function of infinite smoothness and L² norm 1.

    On a sphere it is c·exp(2 x[0]), or its even or odd part. Elsewhere it is the heat kernel
    Σ exp(−(λ/λ_1)²/4) φ_ℓ(x) φ_ℓ(p) about one point p. Both series stop where terms are 1e-21.
    """
    if isinstance(space, Sphere):
        m = np.arange(24.0)
        cosines = special.iv(m, 2) * np.where(m > 0, 2, 1) * has_parity(m, parity)
        return BuiltIn(space, lambda: from_profile(space, cosines), np.inf, np.inf, parity)
    cutoff = extent(space).cutoff

    def make() -> tuple[Series, Profile]:
        unit = space.basis.frequencies(2)[1]
        frequencies, peak = point_mass(space, min(cutoff, 14 * unit))
        return from_basis(space, space.basis, peak * np.exp(-((frequencies / unit) ** 2) / 4))

    return BuiltIn(space, make, np.inf, cutoff if space.finite else np.inf)
