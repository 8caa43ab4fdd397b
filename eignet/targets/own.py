"""A user's function as a target."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.probing.noise import Noise, noise_of
from eignet.probing.scan import Scan, scan
from eignet.series.base import BasisSeries
from eignet.spaces.base import Space, require_continuum
from eignet.spaces.box import Box
from eignet.spaces.torus import Torus
from eignet.targets.approximation import estimate_smoothness
from eignet.targets.base import Target
from eignet.targets.differences import smoothness_from_differences
from eignet.targets.extension import on_cube

_CHUNK = 1 << 15  # Users' functions often make a temporary of many columns.


def checked(function: Callable[[Array], Any], role: str) -> Function:
    """The function, raising `ValueError` unless it gives one finite real number for each input."""

    def call(x: Array) -> Array:
        values = np.asarray(function(x.copy()))  # It may well write to its argument.
        if values.shape != x.shape[:1]:
            raise ValueError(
                f"the {role} returns the shape {values.shape} for an input of shape {x.shape}; "
                f"it must return ({len(x)},)"
            )
        if values.dtype.kind not in "fiub":
            raise ValueError(f"the {role} returns {values.dtype} values; it must return real ones")
        if not (finite := np.isfinite(values)).all():
            first = finite.argmin()
            where = np.array2string(x[first], precision=4, threshold=8, max_line_width=200)
            value = "NaN" if np.isnan(values[first]) else values[first]
            raise ValueError(f"the {role} returns {value} at {where}")
        return values.astype(np.float64)

    return lambda x: np.concatenate(
        [call(part) for part in np.array_split(x, 1 + len(x) // _CHUNK)]
    )


class OwnTarget(Target):
    """`function(x)`, with x of shape (n, coordinates), on any space.

    `smoothness` declares its γ, for every norm. Otherwise γ is estimated where the space has a
    practical transform, and unknown elsewhere. On a data-defined space the function is given the
    data, or with `by_row` the row numbers.
    """

    def __init__(
        self,
        space: Space,
        function: Callable[[Array], Any],
        smoothness: float | None = None,
        *,
        by_row: bool = False,
    ) -> None:
        self.space = space
        self.declared = smoothness
        self._function = checked(function, "target")
        self._by_row = by_row
        self._estimates: dict[float, float] = {}

    def __call__(self, x: Array) -> Array:
        return self._function(x if self._by_row else self.space.coordinates(x))

    @cached_property
    def value_noise(self) -> Noise:
        """How much rounding there is in the function's values."""
        return Noise(0.0, 1.0) if self.space.finite else noise_of(self.space, self)

    @cached_property
    def scan(self) -> Scan:
        """What one dense look at the function finds. It serves every network that is measured."""
        return scan(require_continuum(self.space), self, self.value_noise.level)

    @cached_property
    def _analysis(self) -> tuple[BasisSeries, float]:
        coefficients, energy = self.space.basis.analyze(self)
        return BasisSeries(self.space, self.space.basis, coefficients), energy

    @property
    def series(self) -> BasisSeries:
        return self._analysis[0]

    @property
    def expandable(self) -> bool:
        try:
            return self.max_bandwidth > 0
        except InadmissibleError:
            return False

    @cached_property
    def tail(self) -> float:
        series, energy = self._analysis
        left = energy - series.energy
        return left if left > 1e-11 * energy else 0.0  # Less is the rounding of this difference.

    @property
    def noise(self) -> float:
        return float(1e-11 * np.sqrt(self._analysis[1]))

    @property
    def max_bandwidth(self) -> float:
        # The top of the band is spoilt by the aliases of what lies above it.
        return self.space.basis.band * (1 if self.space.finite else 5 / 8)

    def estimate(self, p: float) -> float:
        """The estimated γ in L^p: infinite if it is seen to be smooth, NaN if it cannot be told."""
        if p not in self._estimates:
            self._estimates[p] = self._new_estimate(p)
        return self._estimates[p]

    def _new_estimate(self, p: float) -> float:
        space = self.space
        if not isinstance(space, Box):
            return estimate_smoothness(self, p) if self.expandable else np.nan
        # F(cos θ) is periodic and tells whether F is rough, but it distorts how rough at the faces.
        cube = on_cube(self, space)
        periodic = OwnTarget(Torus(space.dim), lambda theta: cube(np.cos(theta))).estimate(2)
        if not np.isfinite(periodic):
            return periodic
        return smoothness_from_differences(cube, space.dim, p)

    def smoothness(self, p: float = 2) -> float:
        return self.estimate(p) if self.declared is None else self.declared

    def check_order(self, order: float, *, bessel: bool) -> None:
        if bessel or order > 1:
            self._require_converged_series()

    def derivative(self, order: int) -> Function:
        if order <= 1:
            return self.space.gradient(self, self.value_noise.step) if order else self
        return self._whole_series().derivative(order)

    def bessel(self, order: float) -> Function:
        return self._whole_series().bessel(order)

    def _require_converged_series(self) -> None:
        if not self.expandable or self.energy_from(self.max_bandwidth) > self.noise**2:
            raise InadmissibleError(
                "for an own target, orders other than 0 and 1 need a series that converges "
                "within the transform's band"
            )

    def _whole_series(self) -> BasisSeries:
        """The series without its rounding noise, which a derivative would amplify."""
        self._require_converged_series()
        significant = np.abs(self.series.coefficients) > self.noise / 100
        return self.series.times(significant.astype(np.float64))
