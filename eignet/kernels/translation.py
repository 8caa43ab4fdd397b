"""Generalized translation networks on tori (Example 2.9, Theorem 3.5)."""

import itertools
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from eignet.arrays import Array, Complex, Function, Indices
from eignet.errors import InadmissibleError
from eignet.kernels.differentiable import BesselKernel, Regularity
from eignet.kernels.periodic import PeriodicActivation
from eignet.kernels.spectral import SpectralKernel, typical_centers
from eignet.series.base import Series
from eignet.spaces.base import Space, unit_cube
from eignet.spaces.torus import Torus
from eignet.spectral.fourier import FourierBasis, points_with_phase, trigonometric_sum
from eignet.spectral.measures import Mixture, SignedMeasure, draw_phases
from eignet.summation import periodic_sum
from eignet.summation.periodic import run_starts
from eignet.summation.threads import map_all, share_count, slices
from eignet.targets.base import Target

_SECONDS_A_WAVE = 3e-8


class Translation(SpectralKernel, BesselKernel):
    """G(A_k x − y) for x in T^Q and y in T^q, where G(t) = Π_i activation(t_i).

    A centre is the mode k followed by y. Row i of A_k holds the k_c with c ≡ i (mod q), so
    that A_kᵀ1 = k. With q = 1 this is a neural network with a periodic activation.
    """

    depends_on_mode = True

    def __init__(self, activation: Callable[[Array], Any], q: int = 1) -> None:
        self.activation = PeriodicActivation(activation)
        self.q = q

    @property
    def theorem(self) -> str:
        return "3.5"

    def type(self, q: int) -> float:
        return 0.0

    def regularity(self, q: int) -> Regularity:
        return Regularity(self.activation.smoothness, 1)

    def check(self, target: Target) -> None:
        if not isinstance(target.space, Torus):
            raise InadmissibleError(f"a translation network needs a torus, not {target.space}")
        if self.q > target.space.dim:
            raise InadmissibleError("Theorem 3.5 needs q ≤ input_dim")

    def check_order(self, order: float, *, bessel: bool) -> None:
        if bessel or order > 1:
            self.activation.require_series()
        if bessel and len(self.activation.two_sided()) ** self.q > 1024:
            raise InadmissibleError("(I − Δ)^(a/2) needs too many harmonics for this q")

    def input_width(self, centers: Array) -> int:
        return int(centers.shape[1] - self.q)

    def _split(self, centers: Array) -> tuple[Array, Array]:
        return centers[:, : -self.q], centers[:, -self.q :]

    def _row_squares(self, modes: Array) -> Array:
        """The squared lengths (M, q) of the rows of A_k."""
        return np.stack([(modes[:, i :: self.q] ** 2).sum(axis=1) for i in range(self.q)], axis=1)

    def synthesis(self, centers: Array, weights: Array) -> Function:
        return self.derivative(centers, weights, 0)

    def derivative(self, centers: Array, weights: Array, order: int) -> Function:
        modes, shifts = self._split(centers)
        self.check_order(order, bessel=False)

        def partial(x: Array, factors: Array, rows: tuple[int, ...]) -> Array:
            # Δ differentiates one factor twice, as the rows of A_k are orthogonal.
            total = np.zeros(len(x))
            for twice in itertools.product(range(self.q), repeat=order // 2):
                tables = [self.activation.table((rows + 2 * twice).count(i)) for i in range(self.q)]
                scaled = (
                    factors * self._row_squares(modes)[:, twice].prod(axis=1) if twice else factors
                )
                total += periodic_sum(tables, modes, shifts, scaled, x)
            return total

        if order % 2 == 0:
            return lambda x: partial(x, weights, ())
        return lambda x: np.stack(
            [partial(x, weights * k, (c % self.q,)) for c, k in enumerate(modes.T)], axis=1
        )

    def bessel(self, centers: Array, weights: Array, order: float) -> Function:
        self.check_order(order, bessel=True)
        harmonics = self.activation.two_sided()
        modes, shifts = self._split(centers)
        orders = list(itertools.product(harmonics, repeat=self.q))
        # Neurons come grouped by mode, so only the first of each run is sorted.
        starts = run_starts(modes)
        distinct, which = np.unique(modes[starts].astype(np.int32), axis=0, return_inverse=True)
        which = np.repeat(which, np.diff(starts, append=len(modes)))

        def sums_of(n: tuple[int, ...]) -> Complex:
            sums = np.zeros(len(distinct), dtype=np.complex128)
            angles = np.einsum("ij,j->i", shifts, np.array(n, dtype=float))
            np.add.at(sums, which, weights * np.exp(-1j * angles))
            return sums

        groups = slices(len(orders), share_count(len(orders) * len(modes) * _SECONDS_A_WAVE))
        found = map_all(lambda group: [sums_of(n) for n in orders[group]], groups)
        frequencies, amplitudes = [], []
        for n, sums in zip(orders, itertools.chain(*found), strict=True):
            frequencies.append(distinct * np.resize(np.array(n, dtype=np.int32), modes.shape[1]))
            multiplier = (1 + (frequencies[-1].astype(float) ** 2).sum(axis=1)) ** (order / 2)
            sums *= multiplier * np.prod([harmonics[i] for i in n])
            amplitudes.append(sums)
        return trigonometric_sum(np.vstack(frequencies), np.concatenate(amplitudes))

    def features(self, x: Array) -> Function:
        def at(centers: Array) -> Array:
            (modes, shifts), q, table = self._split(centers), self.q, self.activation.table(0)
            phases = (modes[:, i::q] @ x[:, i::q].T - shifts[:, i, None] for i in range(q))
            return np.asarray(reduce(np.multiply, map(table, phases)))

        return at

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        modes, shifts = self._split(centers)
        in_row = np.arange(modes.shape[1]) % self.q == np.arange(self.q)[:, None]
        angles = np.linspace(0, 2 * np.pi, (1 << 16) + 1)
        return {
            "centers": shifts,
            "matrices": (modes[:, None, :] * in_row).astype(np.int64),
            "activation_angles": angles,
            "activation_values": self.activation.table(0)(angles),
        }

    def density(self, polynomial: Series) -> Series:
        raise InadmissibleError("this kernel depends on the mode, so P has no single density")

    def summed_measure(self, polynomial: Series, *, fine: bool) -> SignedMeasure:
        """Each mode has a kernel of its own, so there is nothing to sum first."""
        return self.mode_measure(polynomial)

    def mode_measure(self, polynomial: Series) -> SignedMeasure:
        """Re(c e^(ik·x)) has the real density Re(c e^(i1·y) / Ĝ(1)), by (2.48)."""
        basis = polynomial.explicit().basis
        assert isinstance(basis, FourierBasis)
        modes = basis.modes(len(polynomial.coefficients))
        ratios = basis.amplitudes(polynomial.coefficients) / self.activation.first**self.q

        def draw(chosen: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
            phases, signs = draw_phases(len(chosen), rng)
            ones = np.ones((len(chosen), self.q), dtype=np.int32)
            shifts = points_with_phase(ones, phases - np.angle(ratios[chosen]), rng)
            return np.hstack([modes[chosen], shifts]), signs

        return Mixture(2 / np.pi * np.abs(ratios), draw)

    def mean_square(self, q: int, measure: SignedMeasure) -> float:
        # A row of zeros leaves its factor constant in x.
        modes, shifts = self._split(typical_centers(measure))
        constant = self.activation.table(0)(-shifts) ** 2
        factors = np.where(self._row_squares(modes) > 0, self.activation.mean_square, constant)
        return float(factors.prod(axis=1).mean())

    def random_centers(
        self, space: Space, count: int, rng: np.random.Generator, *, spread: bool
    ) -> Array:
        """The lowest modes, twice each for the cosine and the sine, with random shifts."""
        modes = np.repeat(FourierBasis(space.dim).modes(count), 2, axis=0)[:count]
        return np.hstack([modes, 2 * np.pi * unit_cube(count, self.q, rng, spread=spread)])

    def nearby_centers(
        self, space: Space, centers: Array, radius: Array, rng: np.random.Generator
    ) -> Array:
        modes, shifts = self._split(centers)
        return np.hstack([modes, Torus(self.q).nearby(shifts, 4 * radius, rng)])
