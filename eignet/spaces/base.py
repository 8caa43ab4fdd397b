"""The interface that all spaces share."""

from abc import ABC, abstractmethod

import numpy as np

from eignet.arrays import Array, Function
from eignet.errors import InadmissibleError
from eignet.rule import Rule
from eignet.spectral.basis import Basis


def unit_cube(count: int, dim: int, rng: np.random.Generator, *, spread: bool) -> Array:
    """Points of (0, 1)^dim: independent, or if `spread`, a scrambled Sobol sequence."""
    if not spread:
        return rng.random((count, dim))
    from scipy.stats import qmc  # Half a second to import, and few runs need it.

    points: Array = qmc.Sobol(dim, rng=rng, bits=52).random_base2((count - 1).bit_length())
    return points[:count]


def strata(count: int, rng: np.random.Generator) -> Array:
    """One uniform point in each of `count` equal parts of (0, 1), in order."""
    return (np.arange(count) + rng.random(count)) / count


class Space(ABC):
    """A compact space with a probability measure (Definition 2.1). Points are rows."""

    dim: int
    """The exponent q of the ball measure condition."""

    finite = False
    """Whether `probes` gives the same points every time, so that norms over them are exact."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Array:
        """Points from the measure: independent, or quasi-uniform if `spread`."""

    @abstractmethod
    def probes(self, count: int, rng: np.random.Generator) -> Rule:
        """Random points for measuring, one to a stratum, with neighbouring strata adjacent."""

    @abstractmethod
    def nearby(self, points: Array, radius: Array | float, rng: np.random.Generator) -> Array:
        """Each point moved at random by about `radius`, a number or a column."""

    @abstractmethod
    def landmarks(self, count: int) -> Array:
        """Places where maxima tend to hide, with about `count` points along each line."""

    @property
    def basis(self) -> Basis:
        """An explicit orthonormal basis."""
        raise InadmissibleError(
            f"{self} has no explicit basis: only S^1, S^2, tori and data-defined spaces do"
        )

    def training(self, count: int, rng: np.random.Generator) -> Rule:
        """Points to fit at. Any leading part of them is spread over the space too."""
        return Rule.even(self.sample(count, rng, spread=True))

    def coordinates(self, points: Array) -> Array:
        """Points as a user's function takes them."""
        return points

    def settle(self, points: Array) -> Array:
        """The nearest points of the space."""
        return points

    def displacement(self, start: Array, end: Array) -> Array:
        """The shortest vectors v for which `settle(start + v)` is `end`."""
        return end - start

    def gradient(self, function: Function, step: float) -> Function:
        """The gradient in the points' own coordinates, by second-order differences."""

        def at(x: Array) -> Array:
            steps = step * np.eye(x.shape[1])
            rises = [function(self.settle(x + h)) - function(self.settle(x - h)) for h in steps]
            return np.stack(rises, axis=1) / (2 * step)

        return at


class Continuum(Space):
    """A space that is not finite, and has balls of every radius.

    Distances are scaled so that a ball of radius 1 is the whole space.
    """

    @property
    def radian(self) -> float:
        """How far, in its coordinates, `nearby` moves a point for a radius of 1."""
        return 1.0

    @abstractmethod
    def distances(self, points: Array, center: Array) -> Array:
        """From each of the points (n, coordinates) to one centre (coordinates,)."""

    @abstractmethod
    def ball_measures(self, center: Array, radii: Array) -> Array:
        """The measure of the ball of each radius about one centre."""

    @abstractmethod
    def sample_balls(self, center: Array, radii: Array, rng: np.random.Generator) -> Array:
        """One point from the measure in the ball of each radius about one centre."""

    def faces_near(self, points: Array) -> Array:
        """The parts of the boundary that the points are close to, as centres for balls."""
        return points[:0]


def require_basis(space: Space) -> Basis:
    """The space's explicit basis. Raises `InadmissibleError` if it has none."""
    return space.basis


def require_continuum(space: Space) -> Continuum:
    """The same space. Raises `TypeError` unless it is a `Continuum`."""
    if not isinstance(space, Continuum):
        raise TypeError(f"{type(space).__name__} must be finite, or a subclass of Continuum")
    return space
