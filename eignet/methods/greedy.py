"""The orthogonal greedy algorithm."""

from collections.abc import Iterator

import numpy as np

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.kernels.finite_rank import FiniteRankKernel
from eignet.methods.base import Approximant
from eignet.methods.fitted import FittedMethod
from eignet.methods.projection import Projection
from eignet.methods.training import Training
from eignet.network import Network
from eignet.targets.base import Target

_FIRST_STAGE = 128
_POINTS_A_NEURON = 32
_POOL, _TRIALS, _NEIGHBOURS = 2048, 32, 128
_GENERATIONS = ((4, 0.5), (2, 0.3), (1, 0.2), (1, 0.1), (1, 0.05))  # Parents, and radius.
_OPENINGS, _OPENING_STEPS = 4, 48
_CHECKED_SIZES = [size << doublings for doublings in range(6) for size in (_OPENING_STEPS, 64)]


class Greedy(FittedMethod):
    """Adds one neuron at a time and projects on all. One run serves every size.

    It takes the atom that cuts the residual most *after* projection: the best of a pool,
    improved by a local search. The first choices decide much, so it takes the first 48 steps four
    times and goes on from the best. With a `dictionary` of centres it is the textbook algorithm
    instead, which takes the largest inner product with the residual, without normalising.
    Whenever the network doubles, so does the number of training points.
    The fit is checked at 48, 64, 96, 128, … neurons, and if it misses, the steps since the last
    check are taken again on refined points.
    """

    nested = True
    max_size = 2048

    def __init__(self, kernel: Kernel, target: Target, *, dictionary: Array | None = None) -> None:
        super().__init__(kernel, target)
        self._dictionary = dictionary

    def approximants(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]:
        stages = self._checked_stages(rng)
        fit, unresolved = next(stages)
        for size in sizes:
            while len(fit.chosen) < size and (stage := next(stages, None)):
                fit, unresolved = stage
            centers = fit.chosen[:size]
            if len(centers) < size:
                unresolved = "no further atom is independent of those chosen"
            yield self.make_approximant(np.array(centers), fit.weights(len(centers)), unresolved)

    def _checked_stages(self, rng: np.random.Generator) -> Iterator[tuple[Projection, str]]:
        """The fit after each check, and why it misses, if it does. It ends when no atom is left."""
        training, exact = Training(self.target, rng), None
        if isinstance(self.kernel, FiniteRankKernel):
            exact = self.kernel.exact_vectors(self.target)

        def start(chosen: list[Array]) -> Projection:
            vectors = exact or training.samples.vectors(self.kernel)
            pool = self._pool(capacity, rng)
            return Projection(vectors, chosen, pool, capacity, fine=training.refined)

        capacity, checked = 0, list[Array]()
        for size in _CHECKED_SIZES:
            if size > capacity:
                capacity = max(2 * capacity, _FIRST_STAGE)
                if not exact:
                    training.draw(_POINTS_A_NEURON * capacity)
                fit = start(checked)
            fit = self._grow(fit, size, training, rng)
            while not exact and training.refine(self._network(fit)):
                fit = self._grow(start(checked), size, training, rng)
            checked = list(fit.chosen)
            yield fit, training.unresolved
            if len(checked) < size:
                return

    def _network(self, fit: Projection) -> Network:
        return Network(self.kernel, fit.chosen, fit.weights(len(fit.chosen)))

    def _pool(self, capacity: int, rng: np.random.Generator) -> Array:
        """The centres from which each search starts, enough for `capacity` neurons."""
        if self._dictionary is not None:
            return self._dictionary
        count = max(_POOL, capacity * (2 if self.kernel.depends_on_mode else 1))
        return self.kernel.random_centers(self.target.space, count, rng, spread=True)

    def _grow(
        self, fit: Projection, size: int, training: Training, rng: np.random.Generator
    ) -> Projection:
        """The fit with `size` neurons, or with as many as are independent."""
        # Refining can take several rounds, which would each pay for all the openings.
        if not fit.chosen and self._dictionary is None and not training.refined:
            openings = [self._opening(fit.fork(), training, rng) for _ in range(_OPENINGS)]
            fit = min(openings, key=lambda opening: opening[0])[1]
        while len(fit.chosen) < size and fit.add(self._select(fit, training, rng)):
            pass
        if not fit.chosen:
            raise FloatingPointError("every atom is zero at the training points")
        return fit

    def _opening(
        self, fit: Projection, training: Training, rng: np.random.Generator
    ) -> tuple[float, Projection]:
        """The first steps of one run, and the area under its curve of log residuals."""
        area = 0.0
        for _ in range(_OPENING_STEPS):
            fit.add(self._select(fit, training, rng))
            area += float(np.log(fit.residual @ fit.residual + 1e-300))
        return area, fit

    def _select(self, fit: Projection, training: Training, rng: np.random.Generator) -> Array:
        centers, gains = fit.pool, fit.gains()
        if self._dictionary is not None:
            return np.asarray(centers[np.argmax(np.abs(fit.overlaps) * (gains > 0))])
        space, scales = self.target.space, np.ones((len(centers), 1))
        if training.refined and fit.chosen:
            # The pool is too coarse for a thin layer, so also look beside the neurons so far,
            # at every scale that the points resolve.
            near = training.finest_spacing ** rng.random((_NEIGHBOURS, 1))
            members = np.array(fit.chosen)[rng.integers(len(fit.chosen), size=_NEIGHBOURS)]
            trials = self.kernel.nearby_centers(space, members, near, rng)
            centers, scales = np.vstack([centers, trials]), np.vstack([scales, 4 * near])
            gains = np.append(gains, fit.gains(trials))
        # An evolution strategy: the best few so far breed, ever closer to home.
        for parents, radius in _GENERATIONS:
            best = np.argsort(gains)[-parents:]
            elders = np.repeat(best, _TRIALS // parents)
            radii = radius * scales[elders] * 10 ** -rng.random((len(elders), 1))
            trials = self.kernel.nearby_centers(space, centers[elders], radii, rng)
            centers, scales = np.vstack([centers[best], trials]), scales[np.append(best, elders)]
            gains = np.append(gains[best], fit.gains(trials))
        return np.asarray(centers[gains.argmax()])
