"""The orthogonal greedy algorithm."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from eignet.arrays import Array
from eignet.kernels.base import Kernel, Vectors
from eignet.methods.base import Approximant
from eignet.methods.fitted import FittedMethod, sampled
from eignet.targets.base import Target

_FIRST_STAGE = 128
_POINTS_A_NEURON = 32
_POOL, _TRIALS = 2048, 32
_GENERATIONS = ((4, 0.5), (2, 0.3), (1, 0.2), (1, 0.1), (1, 0.05))  # Parents, and radius.
_INDEPENDENT = 1e-6  # An atom must leave the span by this share of a typical atom's norm.


class _Projection:
    """The samples' residual against a growing set of atoms, and how a pool of others fits it."""

    def __init__(self, samples: Vectors, chosen: Array, pool: Array, capacity: int) -> None:
        self.samples, self.count = samples, len(chosen)
        self._basis = np.empty((capacity, len(samples.values)))
        self._triangle = np.zeros((capacity, capacity))
        if self.count:
            basis, triangle = linalg.qr(samples.atoms(chosen).T, mode="economic")
            self._basis[: self.count], self._triangle[: self.count, : self.count] = (
                basis.T,
                triangle,
            )
        span = self._basis[: self.count]
        self.residual = samples.values - (span @ samples.values) @ span
        self._pool = samples.atoms(pool)
        norms = np.einsum("ij,ij->i", self._pool, self._pool)
        self._floor = _INDEPENDENT**2 * norms.mean()
        self.overlaps, self._outside = self._overlap_and_outside(self._pool)

    def _overlap_and_outside(self, atoms: Array) -> tuple[Array, Array]:
        inside = atoms @ self._basis[: self.count].T
        squares = np.einsum("ij,ij->i", atoms, atoms) - np.einsum("ij,ij->i", inside, inside)
        return atoms @ self.residual, squares

    def gains(self, atoms: Array | None = None) -> Array:
        """By how much each atom, of the pool by default, would cut the squared residual."""
        known = (self.overlaps, self._outside)
        overlaps, outside = known if atoms is None else self._overlap_and_outside(atoms)
        return np.where(outside > self._floor, overlaps**2 / np.maximum(outside, self._floor), 0)

    def add(self, atom: Array) -> bool:
        """Project on one more atom, unless it is all but in the span already."""
        span, column = self._basis[: self.count], np.zeros(self.count)
        for _ in range(2):  # The second pass restores orthogonality to rounding.
            inside = span @ atom
            atom, column = atom - inside @ span, column + inside
        if (square := atom @ atom) <= self._floor / 2:
            return False
        self._basis[self.count] = unit = atom / np.sqrt(square)
        self._triangle[: self.count + 1, self.count] = np.append(column, np.sqrt(square))
        self.count += 1
        along, step = self._pool @ unit, unit @ self.residual
        self.residual -= step * unit
        self.overlaps -= step * along
        self._outside -= along**2
        return True

    def weights(self) -> Array:
        triangle = self._triangle[: self.count, : self.count]
        projection = self._basis[: self.count] @ self.samples.values
        return np.asarray(linalg.lstsq(triangle, projection, 1e-13, lapack_driver="gelsy")[0])


class Greedy(FittedMethod):
    """Adds one neuron at a time and projects on all. One run serves every size.

    It takes the atom that cuts the residual most *after* projection: the best of a pool,
    improved by a local search. With a `dictionary` of centres it is the textbook algorithm
    instead, which takes the largest inner product with the residual, without normalising.
    Whenever the network doubles, so does the number of training points.
    """

    nested = True
    max_size = 2048

    def __init__(self, kernel: Kernel, target: Target, *, dictionary: Array | None = None) -> None:
        super().__init__(kernel, target)
        self._dictionary = dictionary

    def _build_each(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]:
        space, capacity, stalled = self.target.space, 0, False
        chosen: list[Array] = []
        for size in sizes:
            while len(chosen) < size and not stalled:
                if len(chosen) == capacity:
                    capacity = max(_FIRST_STAGE, 2 * capacity)
                    samples = self.kernel.exact_vectors(self.target) or sampled(
                        self.kernel, self.target, *space.training(_POINTS_A_NEURON * capacity, rng)
                    )
                    pool = self._pool(capacity, rng)
                    fit = _Projection(samples, np.array(chosen), pool, capacity)
                center = self._select(fit, pool, rng)
                stalled = not fit.add(samples.atoms(center[None])[0])
                if not stalled:
                    chosen.append(center)
            if not chosen:
                raise FloatingPointError("every atom is zero at the training points")
            reason = "no further atom is independent of those chosen" if stalled else ""
            yield self._approximant(np.array(chosen), fit.weights(), reason)

    def _pool(self, capacity: int, rng: np.random.Generator) -> Array:
        if self._dictionary is not None:
            return self._dictionary
        count = max(_POOL, capacity * (2 if self.kernel.depends_on_mode else 1))
        return self.kernel.random_centers(self.target.space, count, rng, spread=True)

    def _select(self, fit: _Projection, pool: Array, rng: np.random.Generator) -> Array:
        gains = fit.gains()
        if self._dictionary is not None:
            return np.asarray(pool[np.argmax(np.abs(fit.overlaps) * (gains > 0))])
        # An evolution strategy: the best few so far breed, ever closer to home.
        centers = pool
        for parents, radius in _GENERATIONS:
            best = np.argsort(gains)[-parents:]
            elders = np.repeat(centers[best], _TRIALS // parents, axis=0)
            radii = radius * 10 ** -rng.random((len(elders), 1))
            trials = self.kernel.nearby_centers(self.target.space, elders, radii, rng)
            centers = np.vstack([centers[best], trials])
            gains = np.append(gains[best], fit.gains(fit.samples.atoms(trials)))
        return np.asarray(centers[gains.argmax()])
