"""Random features: centres that ignore the target, and fitted weights."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.methods.base import Approximant
from eignet.methods.fitted import FittedMethod
from eignet.methods.training import Samples, Training
from eignet.network import Network
from eignet.targets.base import Target

_POINTS_A_NEURON = 20
_BLOCK = 8192
_RIDGES = 10.0 ** np.arange(-13, -0.9, 0.5)


class LeastSquares(FittedMethod):
    """Independent centres, or quasi-uniform ones if `spread`, with ridge regression.

    A fifth of the training points chooses the ridge, which keeps nearly dependent neurons from
    spoiling the fit between the points. QR is used, never the normal equations.
    """

    max_size = 4096

    def __init__(self, kernel: Kernel, target: Target, *, spread: bool = False) -> None:
        super().__init__(kernel, target)
        self._spread = spread

    def approximants(self, sizes: list[int], rng: np.random.Generator) -> Iterator[Approximant]:
        for size in sizes:
            centers = self.kernel.random_centers(self.target.space, size, rng, spread=self._spread)
            training = Training(self.target, rng)
            training.draw(_POINTS_A_NEURON * max(size, 256))
            weights = self._solve(centers, training.samples)
            while training.refine(Network(self.kernel, centers, weights)):
                weights = self._solve(centers, training.samples)
            yield self.make_approximant(centers, weights, training.unresolved)

    def _solve(self, centers: Array, samples: Samples) -> Array:
        """The weights of the ridge regression."""
        split = len(samples.points) * 4 // 5
        triangle = np.empty((0, len(centers) + 1))
        for block in self._blocks(centers, samples.part(slice(split))):
            stacked = np.vstack([triangle, block])
            triangle = linalg.qr(stacked, mode="raw", overwrite_a=True, check_finite=False)[1]
        left, values, right = linalg.svd(triangle[:, :-1], full_matrices=False)
        damped = values[:, None] / (values[:, None] ** 2 + (_RIDGES * values[0]) ** 2 + 1e-300)
        solutions = right.T @ (damped * (triangle[:, -1] @ left)[:, None])
        misfits = sum(
            ((block[:, :-1] @ solutions - block[:, -1:]) ** 2).sum(axis=0)
            for block in self._blocks(centers, samples.part(slice(split, None)))
        )
        # The strongest ridge that is as good as the best gives the smallest weights.
        best = np.flatnonzero(misfits <= 1.001 * np.min(misfits))[-1]
        return np.asarray(solutions[:, best])

    def _blocks(self, centers: Array, samples: Samples) -> Iterator[Array]:
        """Rows of the matrix [neurons | target], some thousands at a time."""
        for start in range(0, len(samples.points), _BLOCK):
            vectors = samples.part(slice(start, start + _BLOCK)).vectors(self.kernel)
            yield np.vstack([vectors.atoms(centers), vectors.values]).T
