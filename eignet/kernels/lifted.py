"""Ordinary ReLU^r networks on a box in R^q, through the lift (4.2)."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.kernels.derived import DerivedKernel
from eignet.kernels.relu import ReLU
from eignet.spaces.base import Space, unit_cube
from eignet.spaces.box import Box
from eignet.spaces.sphere import Sphere, lengths
from eignet.targets.base import Target
from eignet.targets.extension import extend, on_cube
from eignet.targets.own import OwnTarget

_ORDERS = "on a box, the orders are a = 0 and a = 1"


def _with_ones(x: Array) -> Array:
    return np.column_stack([x, np.ones(len(x))])


class Lifted(DerivedKernel):
    """G_r(x·w + b) for x in R^q. A centre is (w, b), in the coordinates of x.

    The methods see `box`, as [−1, 1]^q, in the plane that touches S^q at (0, …, 0, 1).
    """

    inner: ReLU

    def __init__(self, inner: ReLU, box: Box) -> None:
        super().__init__(inner)
        self.box = box
        scale, middle = 2 / box.width, (box.low + box.high) / 2
        # The lift of x is the direction of (x, 1) @ chart.
        self._chart = np.diag(np.append(np.full(box.dim, scale), 1))
        self._chart[-1, :-1] = -scale * middle

    def check(self, target: Target) -> None:
        if target.space != self.box:
            raise InadmissibleError(f"this kernel is for {self.box}, not {target.space}")

    def check_order(self, order: float, *, bessel: bool) -> None:
        if bessel or order > 1:
            raise InadmissibleError(_ORDERS)

    def spectral_target(self, target: Target) -> Target:
        return _pulled_back(self, target)

    def input_width(self, centers: Array) -> int:
        return self.box.dim

    def plain(self, centers: Array, weights: Array) -> tuple[Array, Array]:
        return centers, weights

    def nodes(self, centers: Array) -> Array:
        box, slopes = self.box, centers[:, :-1]
        biases = centers[:, -1] + (box.low + box.high) / 2 * slopes.sum(axis=1)
        return np.column_stack([box.width / 2 * slopes, biases])

    def adopt(self, points: Array, weights: Array) -> tuple[Array, Array]:
        return points @ self._chart.T, weights

    def synthesis(self, centers: Array, weights: Array) -> Function:
        function = self.inner.synthesis(centers, weights)
        return lambda x: function(_with_ones(x))

    def derivative(self, centers: Array, weights: Array, order: int) -> Function:
        self.check_order(order, bessel=False)
        pull = self.inner.summer(self.box.dim, 1)(centers, weights[:, None] * centers)
        return lambda x: pull(_with_ones(x))[:, :-1]

    def bessel(self, centers: Array, weights: Array, order: float) -> Function:
        raise InadmissibleError(_ORDERS)

    def features(self, x: Array) -> Function:
        return self.inner.features(_with_ones(x))

    def arrays(self, centers: Array, weights: Array) -> dict[str, Any]:
        return super().arrays(centers, weights) | {"box": np.array([self.box.low, self.box.high])}

    def random_centers(
        self, space: Space, count: int, rng: np.random.Generator, *, spread: bool
    ) -> Array:
        """Kinks that cross the box; one in eleven just misses it, which supplies polynomials."""
        cube = unit_cube(count, self.box.dim + 1, rng, spread=spread)
        normals = special.ndtri(cube[:, 1:])
        normals /= lengths(normals)[:, None]
        # In high dimensions, nearly all of the box is within 2 of its centre along any normal.
        reach = 1.1 * np.minimum(np.abs(normals).sum(axis=1), 2)
        return np.asarray(np.column_stack([normals, (2 * cube[:, 0] - 1) * reach]) @ self._chart.T)

    def nearby_centers(
        self, space: Space, centers: Array, radius: Array, rng: np.random.Generator
    ) -> Array:
        sphere = Sphere(self.box.dim)
        points = sphere.settle(np.linalg.solve(self._chart, centers.T).T)
        return sphere.nearby(points, radius, rng) @ self._chart.T


@lru_cache(maxsize=1)
def _pulled_back(kernel: Lifted, target: Target) -> Target:
    """f(u) = F(x) u_(q+1)^r, with F extended and cut off, and reflected to the kernel's parity."""
    box, sign = kernel.box, 1 if kernel.parity == "even" else -1
    # Just enough terms for the extension to be smoother than the kernel's type.
    terms = int(kernel.type(box.dim) + 0.5)
    if kernel.inner.r < 1:
        terms += 1
    extended = extend(on_cube(target, box), terms)

    def on_sphere(u: Array) -> Array:
        height = np.where(u[:, -1] == 0, 1e-100, u[:, -1])
        values = extended(u[:, :-1] / height[:, None])
        return np.asarray(values * np.abs(height) ** kernel.inner.r * np.where(height > 0, 1, sign))

    return OwnTarget(Sphere(box.dim), on_sphere)
