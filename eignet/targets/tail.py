"""The part of an infinite power-law series that lies past its last computed term."""

from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Tail:
    """Has the energy `density`·(λ/`unit`)^(−2·`smoothness`−1) dλ at the frequency λ.

    Its frequencies are `start`, `start` + `step`, …; or with `step` 0, they lie so close together
    that an integral stands for their sum. It varies in `dim` directions: 1 if it is zonal.
    """

    density: float
    smoothness: float
    start: float
    step: int = 0
    dim: int = 1
    unit: float = 1

    def energy(self, order: float = 0, frequency: float = 0) -> float:
        """The squared L² norm of the part from `frequency` up, with λ multiplied by λ^`order`."""
        decay, first = 2 * (self.smoothness - order), max(self.start, frequency)
        if decay <= 0:
            return np.inf
        scale, power = self.density * self.unit ** (2 * order + 1), (first / self.unit) ** -decay
        if not self.step or power == 0:  # Where the power underflows, the sum might overflow.
            return float(scale * power / decay)
        steps_to_first = self.start / self.step + np.ceil((first - self.start) / self.step)
        zeta = special.zeta(decay + 1, steps_to_first)
        return float(scale * (self.step / self.unit) ** -decay * zeta)


def lattice_tail(dim: int, smoothness: float, start: float) -> Tail:
    """The tail of coefficients with the mean square |k|^(−2·`smoothness`−`dim`) on T^`dim`."""
    area_of_unit_sphere = 2 * np.pi ** (dim / 2) / special.gamma(dim / 2)
    return Tail(area_of_unit_sphere, smoothness, start, step=1 if dim == 1 else 0, dim=dim)
