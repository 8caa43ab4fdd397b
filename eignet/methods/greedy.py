"""The orthogonal greedy algorithm."""

from collections.abc import Iterator

import numpy as np

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.methods.base import Approximant
from eignet.methods.fitted import FittedMethod, sampled
from eignet.methods.projection import Projection
from eignet.targets.base import Target

_FIRST_STAGE = 128
_POINTS_A_NEURON = 32
_POOL, _TRIALS = 2048, 32
_GENERATIONS = ((4, 0.5), (2, 0.3), (1, 0.2), (1, 0.1), (1, 0.05))  # Parents, and radius.
_OPENINGS, _OPENING_STEPS = 4, 48


class Greedy(FittedMethod):
    """Adds one neuron at a time and projects on all. One run serves every size.

    It takes the atom that cuts the residual most *after* projection: the best of a pool,
    improved by a local search. The first few choices decide much, so it goes on from the best
    of four openings. With a `dictionary` of centres it is the textbook algorithm
    instead, which takes the largest inner product with the residual, without normalising.
    Whenever the network doubles, so does the number of training points.
    """

    nested = True
    max_size = 2048

    def __init__(self, kernel: Kernel, target: Target, *, dictionary: Array | None = None) -> None:
        super().__init__(kernel, target)
        self._dictionary = dictionary

    def _build_each(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]:
        capacity, growing = _FIRST_STAGE, True
        fit = self._stage([], capacity, rng)
        if self._dictionary is None:
            openings = [self._opening(fit.fork(), rng) for _ in range(_OPENINGS)]
            fit = min(openings, key=lambda opening: opening[0])[1]
        for size in sizes:
            while len(fit.chosen) < size and growing:
                if len(fit.chosen) == capacity:
                    capacity *= 2
                    fit = self._stage(fit.chosen, capacity, rng)
                growing = fit.add(self._select(fit, rng))
            if not (centers := fit.chosen[:size]):
                raise FloatingPointError("every atom is zero at the training points")
            reason = "no further atom is independent of those chosen" if len(centers) < size else ""
            yield self._approximant(np.array(centers), fit.weights(len(centers)), reason)

    def _stage(self, chosen: list[Array], capacity: int, rng: np.random.Generator) -> Projection:
        """Fresh training points and a fresh pool, enough for `capacity` neurons."""
        kernel, space = self.kernel, self.target.space
        vectors = kernel.exact_vectors(self.target) or sampled(
            kernel, self.target, *space.training(_POINTS_A_NEURON * capacity, rng)
        )
        pool = self._dictionary
        if pool is None:
            count = max(_POOL, capacity * (2 if kernel.depends_on_mode else 1))
            pool = kernel.random_centers(space, count, rng, spread=True)
        return Projection(vectors, chosen, pool, capacity)

    def _opening(self, fit: Projection, rng: np.random.Generator) -> tuple[float, Projection]:
        """The first steps of one run, and the area under its curve of log residuals."""
        area = 0.0
        for _ in range(_OPENING_STEPS):
            fit.add(self._select(fit, rng))
            area += float(np.log(fit.residual @ fit.residual + 1e-300))
        return area, fit

    def _select(self, fit: Projection, rng: np.random.Generator) -> Array:
        centers, gains = fit.pool, fit.gains()
        if self._dictionary is not None:
            return np.asarray(centers[np.argmax(np.abs(fit.overlaps) * (gains > 0))])
        # An evolution strategy: the best few so far breed, ever closer to home.
        for parents, radius in _GENERATIONS:
            best = np.argsort(gains)[-parents:]
            elders = np.repeat(centers[best], _TRIALS // parents, axis=0)
            radii = radius * 10 ** -rng.random((len(elders), 1))
            trials = self.kernel.nearby_centers(self.target.space, elders, radii, rng)
            centers = np.vstack([centers[best], trials])
            gains = np.append(gains[best], fit.gains(trials))
        return np.asarray(centers[gains.argmax()])
