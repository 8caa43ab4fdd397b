"""The function Σ_k (1 + |k|²)^(−s) e^(ik·x) on a torus, without cutting its series off."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from eignet.arrays import Array, Function
from eignet.spaces.sphere import lengths

_SHORTEST_TIME = 1 / 20  # Before this, less than e^−49 of the heat has gone half a period.
_HARMONICS = 32  # And after it, higher harmonics have fallen by more than that.
_CHUNK = 4096


@dataclass(frozen=True)
class PeriodicMatern:
    """Σ_k (1 + |k|²)^(−`s`) e^(ik·x) on T^`dim`, by Ewald's method.

    It is the integral of t^(s−1) e^−t / Γ(s) times the heat kernel at the time t. With the heat
    kernel of R^dim that gives Matérn's function, which has the singularity. The heat kernel of the
    torus differs from it only at long times, and the trapezoidal rule in log t sums the difference.
    """

    dim: int
    s: float

    def bessel(self, order: float) -> Function:
        """(I − Δ)^(order/2) f."""
        return PeriodicMatern(self.dim, self.s - order / 2).derivative(0)

    def derivative(self, order: int) -> Function:
        """Δ^k f for the order 2k, and its gradient for 2k + 1."""
        if order >= 2:  # Δ = I − (I − Δ)
            kept = self.derivative(order - 2)
            lowered = PeriodicMatern(self.dim, self.s - 1).derivative(order - 2)
            return lambda x: kept(x) - lowered(x)
        function = self._gradient if order else self._values

        def at(x: Array) -> Array:
            centred = x - 2 * np.pi * np.rint(x / (2 * np.pi))
            parts = np.array_split(centred, 1 + len(x) // _CHUNK)
            return np.concatenate([function(part) for part in parts])

        return at

    def _values(self, x: Array) -> Array:
        times, weights = self._rule()
        others = _heat_on_circle(x, times).prod(axis=1) - _heat_on_line(x, times).prod(axis=1)
        return np.asarray(self._matern(self.s - self.dim / 2, lengths(x)) + others @ weights)

    def _gradient(self, x: Array) -> Array:
        times, weights = self._rule()
        heat, slopes = _heat_on_circle(x, times), _slope_of_heat_on_circle(x, times)
        periodic = [
            (slopes[:, axis] * np.delete(heat, axis, axis=1).prod(axis=1)) @ weights
            for axis in range(self.dim)
        ]
        # In R^dim, the gradient of the heat kernel is −x/2t times itself.
        radial = self._matern(self.s - self.dim / 2 - 1, lengths(x))
        radial -= _heat_on_line(x, times).prod(axis=1) @ (weights / times)
        return np.asarray(np.stack(periodic, axis=1) - x / 2 * radial[:, None])

    def _rule(self) -> tuple[Array, Array]:
        """Times and weights for integrals against t^(s−1) e^−t / Γ(s)."""
        step = 0.7 / np.sqrt(max(self.s, 32))  # In log t the weight has the width 1/√s.
        logs = np.arange(np.log(_SHORTEST_TIME), np.log(50 + 4 * abs(self.s)), step)
        times = np.exp(logs)
        return times, step * np.exp(self.s * logs - times) * special.rgamma(self.s)

    def _matern(self, nu: float, r: Array) -> Array:
        """π^(dim/2) / Γ(s) times the integral of t^(ν−1) exp(−t − r²/4t) over t > 0."""
        if nu <= 0:  # It is infinite at 0.
            r = np.maximum(r, 1e-50)
        with np.errstate(invalid="ignore", over="ignore"):
            integral = 2 * (r / 2) ** nu * special.kv(nu, r)
        # K_ν overflows only where the integral has reached its value at 0.
        integral = np.where(np.isfinite(integral), integral, special.gamma(nu))
        return np.asarray(np.pi ** (self.dim / 2) * special.rgamma(self.s) * integral)


def _heat_on_line(x: Array, times: Array) -> Array:
    """√(π/t) exp(−x²/4t), with a last axis for the times."""
    return np.asarray(np.sqrt(np.pi / times) * np.exp(-(x[..., None] ** 2) / (4 * times)))


def _heat_on_circle(x: Array, times: Array) -> Array:
    """Σ_k exp(ikx − tk²), with a last axis for the times."""
    k = np.arange(1, _HARMONICS)
    decays = np.exp(-np.outer(k**2, times))
    return np.asarray(1 + 2 * np.tensordot(np.cos(x[..., None] * k), decays, 1))


def _slope_of_heat_on_circle(x: Array, times: Array) -> Array:
    k = np.arange(1, _HARMONICS)
    decays = np.exp(-np.outer(k**2, times))
    return np.asarray(-2 * np.tensordot(k * np.sin(x[..., None] * k), decays, 1))
