"""Networks: finite weighted sums of a kernel."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eignet.arrays import Array, Function, real_array
from eignet.errors import InadmissibleError
from eignet.kernels.base import Kernel
from eignet.kernels.differentiable import require_bessel, require_derivatives
from eignet.spectral.measures import CHUNK, gathered

MOST_HELD = 1 << 26
MOST_NUMBERS = 1 << 29
"""A network is held in memory only up to `MOST_HELD` neurons, and so many numbers: 4 GiB."""

_PART_NUMBERS = 1 << 22


def most_held(width: int) -> int:
    """The most neurons that are held in memory at once, if a centre has `width` numbers."""
    return min(MOST_HELD, MOST_NUMBERS // width)


def part_size(width: int) -> int:
    """The neurons in one of a network's `parts`, if a centre has `width` numbers."""
    return max(_PART_NUMBERS // (width + 1) // CHUNK, 1) * CHUNK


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

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_function"}

    @property
    def total_variation(self) -> float:
        """Σ|weights|."""
        parts = np.array_split(self.weights, 1 + len(self) // 2**16)  # No temporary of size M.
        return float(sum(np.abs(part).sum() for part in parts))

    def parts(self) -> Iterator["Network"]:
        """Networks of some tens of megabytes at most, whose sum is this one."""
        size = part_size(self.centers.shape[1])
        for start in range(0, len(self), size):
            rows = slice(start, start + size)
            yield Network(self.kernel, self.centers[rows], self.weights[rows])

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


class DrawnNetwork(Network):
    """A large random network that is drawn anew, a part at a time, whenever it is needed.

    `draw` yields the same chunks of centres and weights each time; `width` is that of a centre.
    Using `centers` or `weights` brings the whole of it into memory, and so does evaluating it,
    unless it is too large to hold.
    """

    def __init__(
        self,
        kernel: Kernel,
        draw: Callable[[], Iterator[tuple[Array, Array]]],
        *,
        size: int,
        width: int,
        total_variation: float,
    ) -> None:
        self.kernel, self._draw = kernel, draw
        self._size, self._width, self._total_variation = size, width, total_variation

    def __len__(self) -> int:
        return self._size

    @property
    def total_variation(self) -> float:
        return self._total_variation

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.kernel, self.centers, self.weights)

    @property
    def can_be_held(self) -> bool:
        """Whether `centers` and `weights` are to be had."""
        return len(self) <= most_held(self._width)

    @cached_property
    def _held(self) -> Network:
        if not self.can_be_held:
            raise InadmissibleError(
                f"a network of {len(self):,} neurons is too large to hold or to export; "
                f"the limit here is {most_held(self._width):,}"
            )
        return Network(self.kernel, *gathered(self._draw(), len(self)))

    @property
    def centers(self) -> Array:  # type: ignore[override]
        """All the centres."""
        return self._held.centers

    @property
    def weights(self) -> Array:  # type: ignore[override]
        """All the weights."""
        return self._held.weights

    def parts(self) -> Iterator[Network]:
        if "_held" in vars(self):
            yield from self._held.parts()
            return
        chunks, size = self._draw(), part_size(self._width)
        for start in range(0, len(self), size):
            yield Network(self.kernel, *gathered(chunks, min(size, len(self) - start)))

    def in_parts(self, operator: Callable[[Network], Function]) -> Function:
        """A linear operator's result, as a function that draws the network again at each call."""
        return lambda x: np.asarray(sum(operator(part)(x) for part in self.parts()))

    def _under(self, operator: Callable[[Network], Function]) -> Function:
        return operator(self._held) if self.can_be_held else self.in_parts(operator)

    def __call__(self, x: ArrayLike) -> Array:
        return self.derivative(0)(real_array(x, "a network's points"))

    def derivative(self, order: int) -> Function:
        return self._under(lambda network: network.derivative(order))

    def bessel(self, order: float) -> Function:
        return self._under(lambda network: network.bessel(order))
