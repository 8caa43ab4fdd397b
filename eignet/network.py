"""Networks: finite weighted sums of a kernel."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Function, real_array
from eignet.kernels.base import Kernel
from eignet.kernels.differentiable import require_bessel, require_derivatives


class Network:
    """x ↦ Σ_j weights[j] G(x, centers[j]), with centers (M, coordinates) and weights (M,).

    What a first call prepares is kept, so do not change the arrays afterwards.
    """

    def __init__(self, kernel: Kernel, centers: ArrayLike, weights: ArrayLike) -> None:
        self.kernel = kernel
        self.centers = real_array(centers, "a network's centers")
        self.weights = real_array(weights, "a network's weights")
        if self.centers.ndim != 2 or self.weights.shape != self.centers.shape[:1]:
            raise ValueError(
                "a network needs centers of shape (M, coordinates) and weights of shape (M,), "
                f"not {self.centers.shape} and {self.weights.shape}"
            )

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def total_variation(self) -> float:
        """Σ|weights|."""
        parts = np.array_split(self.weights, 1 + len(self) // 2**16)  # No temporary of size M.
        return float(sum(np.abs(part).sum() for part in parts))

    @cached_property
    def _function(self) -> Function:
        return self.kernel.synthesis(self.centers, self.weights)

    def __call__(self, x: ArrayLike) -> Array:
        """Values (n,) at the points x (n, coordinates)."""
        points = real_array(x, "a network's points")
        width = self.kernel.input_width(self.centers)
        if points.ndim != 2 or points.shape[1] != width:
            raise ValueError(f"this network takes points of shape (n, {width}), not {points.shape}")
        return self._function(points)

    def derivative(self, order: int) -> Function:
        """Δ^k of the network for the order 2k, and the gradient of that for 2k + 1."""
        if order == 0:
            return self
        return require_derivatives(self.kernel).derivative(self.centers, self.weights, order)

    def bessel(self, order: float) -> Function:
        """(I − Δ)^(order/2) of the network."""
        if order == 0:
            return self
        return require_bessel(self.kernel).bessel(self.centers, self.weights, order)

    def arrays(self) -> dict[str, Any]:
        """The network as plain arrays. For a built-in kernel, NumPy alone can evaluate them."""
        return {"weights": self.weights, **self.kernel.arrays(self.centers, self.weights)}
