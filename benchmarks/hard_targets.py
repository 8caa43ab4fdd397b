"""Measured errors on targets with corners, layers, jumps, bumps and oscillations.

Each is set against a dense oracle in plain NumPy. The oracle is told where the features are, has
analytic gradients, and evaluates the network from its exported arrays.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import eignet
from benchmarks.timing import print_table
from eignet import Box, Greedy, LeastSquares, MonteCarlo, Quadrature, Sphere, Stratified, Torus

EXPONENTS = (1, 2, 4, math.inf)

# A field maps points (n, d) to their values (n,) and gradients (n, d).
# A profile maps numbers to their values and slopes.
Field = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def plane(offset: float, *normal: float) -> Field:
    return lambda x: (x @ normal - offset, np.broadcast_to(normal, x.shape))


def distance(*center: float) -> Field:
    def field(x):
        lengths = np.linalg.norm(x - center, axis=1)
        return lengths, (x - center) / np.maximum(lengths, 1e-300)[:, None]

    return field


def torus_distance(*center: float) -> Field:
    def field(x):
        lengths = 2 * np.linalg.norm(np.sin((x - center) / 2), axis=1)
        return lengths, np.sin(x - center) / np.maximum(lengths, 1e-300)[:, None]

    return field


def profile(value: Callable, slope: Callable) -> Callable[..., Field]:
    """Makes the field value((inner − shift)/width), by the chain rule."""

    def compose(inner: Field, width: float = 1, shift: float = 0) -> Field:
        def field(x):
            values, gradients = inner(x)
            t = (values - shift) / width
            return value(t), slope(t)[:, None] * gradients / width

        return field

    return compose


gauss = profile(lambda t: np.exp(-(t**2)), lambda t: -2 * t * np.exp(-(t**2)))
lorentz = profile(lambda t: 1 / (1 + t**2), lambda t: -2 * t / (1 + t**2) ** 2)
decay = profile(lambda t: np.exp(-t), lambda t: -np.exp(-t))
front = profile(np.tanh, lambda t: 1 - np.tanh(t) ** 2)
wave = profile(np.sin, np.cos)
step = profile(lambda t: 1.0 * (t < 0), np.zeros_like)
tent = profile(lambda t: np.maximum(1 - np.abs(t), 0), lambda t: -np.sign(t) * (np.abs(t) < 1))


def power(inner: Field, exponent: float) -> Field:
    def slope(t):
        return exponent * np.sign(t) * np.maximum(np.abs(t), 1e-300) ** (exponent - 1)

    return profile(lambda t: np.abs(t) ** exponent, slope)(inner)


def plus(first: Field, second: Field, factor: float = 1) -> Field:
    return lambda x: tuple(a + factor * b for a, b in zip(first(x), second(x), strict=True))


def times(first: Field, second: Field) -> Field:
    def field(x):
        (f, df), (g, dg) = first(x), second(x)
        return f * g, f[:, None] * dg + g[:, None] * df

    return field


def odd(inner: Field) -> Field:
    """f(x) − f(−x), as ReLU² sees only odd functions on a sphere."""

    def field(x):
        (f, df), (g, dg) = inner(x), inner(-x)
        return f - g, df + dg

    return field


@dataclass(frozen=True)
class Case:
    """A target, and how to build its network: of ReLU² neurons, or on a torus of (cos t)₊²."""

    name: str
    space: eignet.Space
    field: Field
    features: Sequence[Sequence[float]] = ()
    """Points towards which the oracle's grid is graded: on a sphere, in angles."""
    gradient_under: float | None = None
    """The gradient is in L^p only for p under this, if there is such a limit."""
    method: type[eignet.Method] = LeastSquares
    size: int = 128

    def build(self) -> tuple[eignet.Target, eignet.Network]:
        target = eignet.OwnTarget(self.space, lambda x: self.field(x)[0])
        kernel = eignet.ReLU(2)
        if isinstance(self.space, Box):
            kernel = eignet.Lifted(kernel, self.space)
        if isinstance(self.space, Torus):
            kernel = eignet.Translation(lambda t: np.maximum(np.cos(t), 0) ** 2)
        return target, self.method(kernel, target).build(self.size).network


def on_sphere(theta: float, phi: float) -> Field:
    """The chord to the point of S² with these angles."""
    return distance(np.cos(theta), np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi))


def with_antipode(theta: float, phi: float) -> list[tuple[float, float]]:
    return [(theta, phi), (np.pi - theta, phi + np.pi)]


B1, B2, B3, S1, S2, T1, T2 = Box(1), Box(2), Box(3), Sphere(1), Sphere(2), Torus(1), Torus(2)
SLOPE2, SLOPE3 = decay(plane(0, 0.7, -1.3)), lorentz(distance(1.5, -0.4, 0.2))
TWO_BUMPS, INSIDE = [(0.83, 0.12), (0.27, 0.55)], (0.72, 0.19, 0.58)

CASES = [
    # Corners and cusps
    Case("r^0.6 at a corner", B2, power(distance(1, 0), 0.6), gradient_under=5),
    Case("r^0.5 at a corner", B3, power(distance(1, 1, 0), 0.5), gradient_under=6),
    Case("r^0.75 along an edge", B3, times(power(plane(0, 1, 0, 1), 0.75), SLOPE3), (), 8),
    Case("x^0.9 at an end", Box(1, 0, 40), power(plane(0, 1), 0.9), (), 10, Greedy, 32),
    Case("cone", S2, odd(on_sphere(0.8, 1.1)), with_antipode(0.8, 1.1), None, Stratified, 4096),
    Case("cusp", T2, power(torus_distance(2.2, 5.1), 0.7), [(2.2, 5.1)], 2 / 0.3),
    # Layers
    Case("layer of 2e-4 at an end", B1, decay(plane(-1, -1), 2e-4), method=Greedy, size=24),
    Case(
        "layers at two faces", B2, plus(decay(plane(0, 1, 0), 5e-4), decay(plane(-1, 0, -1), 0.004))
    ),
    Case("layer at a face", B3, times(decay(plane(-1, 0, 0, -1), 0.002), SLOPE3), size=256),
    Case("circular front", Box(2, -1, 1), front(distance(0.2, -0.1), 0.01, 0.55), size=512),
    Case(
        "front at a latitude", S2, odd(front(plane(0.6, 1, 0, 0), 0.004)), [(0.927, 0), (2.214, 0)]
    ),
    Case("fronts", T1, front(wave(plane(0, 1)), 3e-4), [(0,), (np.pi,), (2 * np.pi,)], size=256),
    # Jumps
    Case("small jump", B1, plus(wave(plane(0, 4)), step(plane(0.417, 1)), 0.01), [(0.417,)], 1),
    Case("small disc", B2, plus(SLOPE2, step(distance(0.64, 0.3), 1, 0.006)), [(0.64, 0.3)], 1),
    Case("cut-off corner", B3, plus(SLOPE3, step(plane(0.08, 1, 1, 1))), gradient_under=1),
    Case(
        "cap", S2, odd(step(on_sphere(2, 0.7), 1, 0.3)), with_antipode(2, 0.7), 1, Quadrature, 1024
    ),
    Case("stripes", T2, step(wave(plane(0.3, 2, 1)), 1, 0.4), (), 1, MonteCarlo, 256),
    # Bumps
    Case(
        "spike of 4e-5", B1, plus(decay(plane(0, 2)), lorentz(plane(0.2718, 1), 4e-5)), [(0.2718,)]
    ),
    Case(
        "two bumps",
        B2,
        plus(gauss(distance(*TWO_BUMPS[0]), 0.0015), gauss(distance(*TWO_BUMPS[1]), 0.08), 0.5),
        TWO_BUMPS,
        size=256,
    ),
    Case(
        "faint bump", B3, plus(SLOPE3, gauss(distance(*INSIDE), 0.013), -0.05), [INSIDE], size=256
    ),
    Case(
        "bump",
        Box(4),
        plus(wave(plane(0, 1, -1, 0.5, 0.5)), gauss(distance(*INSIDE, 0.9), 0.06)),
        [(*INSIDE, 0.9)],
    ),
    Case(
        "tent",
        S1,
        odd(plus(plane(0, 1, 0), tent(distance(np.cos(1), np.sin(1)), 0.002))),
        [(1,), (1 + np.pi,)],
    ),
    Case(
        "bump",
        Sphere(3),
        odd(plus(wave(plane(0, 1, 2, 0, 1)), gauss(distance(0, 0, 0.6, 0.8), 0.04))),
        [(np.pi / 2, np.pi / 2, 0.927), (np.pi / 2, np.pi / 2, 4.069)],
        size=256,
    ),
    Case(
        "bump",
        Torus(3),
        plus(wave(plane(0, 1, 0, 1)), gauss(torus_distance(5, 0.9, 3), 0.09)),
        [(5, 0.9, 3)],
        size=64,
    ),
    # Oscillations
    Case("chirp", B1, wave(power(plane(-0.02, 1), -1)), size=256),
    Case(
        "wave packet",
        B2,
        times(wave(plane(0, 310, 170)), gauss(distance(0.4, 0.75), 0.03)),
        [(0.4, 0.75)],
        method=Greedy,
        size=32,
    ),
    Case("ripples", B3, plus(SLOPE3, wave(distance(-0.3, 0.5, 0.1), 0.03), 0.002), size=256),
    Case("waves", S2, wave(plane(0, 20, -25, 12)), method=Quadrature, size=2048),
    Case(
        "rings",
        S2,
        odd(times(wave(on_sphere(1.3, 2.5), 0.006), gauss(on_sphere(1.3, 2.5), 0.05))),
        with_antipode(1.3, 2.5),
    ),
    Case("modulated wave", T2, wave(plus(plane(0, 7, 3), wave(plane(0, 0, 5)), 4)), size=256),
]


class Oracle:
    """Norms by the two-point Gauss rule on a graded grid, and maxima by zooming in from it."""

    def __init__(self, case: Case, arrays: dict, points: int = 1_200_000) -> None:
        self.case, self.arrays, space = case, arrays, case.space
        if isinstance(space, Box):
            self.limits = np.array([(space.low, space.high)] * space.dim, dtype=float)
        else:
            self.limits = np.array([(0, 2 * np.pi)] * space.dim)
            if isinstance(space, Sphere):
                self.limits[:-1, 1] = np.pi
        count = round(min(points ** (1 / space.dim), points / 6) / 2)
        edges = [self._edges(axis, count) for axis in range(space.dim)]
        gauss = np.array([3 - math.sqrt(3), 3 + math.sqrt(3)]) / 6
        inner = [(e[:-1, None] + np.outer(np.diff(e), gauss)).ravel() for e in edges]
        # The ends are nodes too, of no weight, as a maximum may lie there.
        self.nodes = _tensor([np.r_[a, x, b] for x, (a, b) in zip(inner, self.limits, strict=True)])
        self.widths = _tensor([np.pad(np.repeat(np.diff(e) / 2, 2), 1) for e in edges])
        weights = self.widths.prod(axis=1)
        if isinstance(space, Sphere):
            weights *= (np.sin(self.nodes[:, :-1]) ** np.arange(space.dim - 1, 0, -1)).prod(axis=1)
        self.weights = weights / weights.sum()
        self.errors = self._errors(self.nodes)

    def _edges(self, axis: int, count: int) -> np.ndarray:
        """Half of the cells are even, and half crowd towards the features and any faces."""
        low, high = self.limits[axis]
        places = {feature[axis] for feature in self.case.features}
        if isinstance(self.case.space, Box):
            places |= {low, high}
        finest = (high - low) * [1e-9, 1e-6, 1e-3, 1e-2][min(self.case.space.dim, 4) - 1]
        offsets = np.geomspace(1e-3 * finest, high - low, 20_000)
        fine = np.unique([place + sign * offsets for place in places for sign in (-1, 1)])
        fine = np.union1d(fine[(low < fine) & (fine < high)], [low, high])
        shares = (fine - low) / (high - low)
        if places:
            graded = sum(np.arcsinh((fine - place) / finest) for place in places)
            shares = (shares + (graded - graded[0]) / (graded[-1] - graded[0])) / 2
        return np.interp(np.linspace(0, 1, count + 1), shares, fine)

    def _errors(self, nodes: np.ndarray) -> np.ndarray:
        """The sizes (2, n) of the error and of its gradient."""
        return np.hstack([self._block(nodes[i : i + 512]) for i in range(0, len(nodes), 512)])

    def _block(self, x: np.ndarray) -> np.ndarray:
        arrays, space = self.arrays, self.case.space
        if isinstance(space, Sphere):
            sines = np.column_stack([np.ones(len(x)), np.sin(x).cumprod(axis=1)])
            x = sines * np.column_stack([np.cos(x), np.ones(len(x))])
        if isinstance(space, Torus):
            directions = arrays["matrices"][:, 0].astype(float)
            phases = x @ directions.T - arrays["centers"].T
            active = np.maximum(np.cos(phases), 0)
            slopes = -active * np.sin(phases)
        else:
            directions = arrays["input_weights" if isinstance(space, Box) else "centers"]
            biases = arrays["biases"] if isinstance(space, Box) else 0
            active = slopes = np.maximum(x @ directions.T + biases, 0)
        values, gradients = self.case.field(x)
        gaps = gradients - slopes @ (2 * arrays["weights"][:, None] * directions)
        if isinstance(space, Sphere):
            gaps -= x * (gaps * x).sum(axis=1, keepdims=True)
        return np.array([abs(values - active**2 @ arrays["weights"]), np.linalg.norm(gaps, axis=1)])

    def norm(self, p: float, order: int) -> float:
        if order and p >= (self.case.gradient_under or math.nan):
            return math.inf
        errors = self.errors[order]
        if p < math.inf:
            return float(self.weights @ errors**p) ** (1 / p)
        # From the best node of each of the best stretches of the grid.
        stretches = np.array_split(np.arange(len(errors)), 1024)
        leaders = np.array([rows[errors[rows].argmax()] for rows in stretches])
        return max(self._zoom(row, order) for row in leaders[np.argsort(errors[leaders])[-24:]])

    def _zoom(self, row: int, order: int) -> float:
        node, reach = self.nodes[row], self.widths[row]
        stencil = _tensor([np.linspace(-1, 1, 5)] * len(node))
        for level in range(14):
            near = np.clip(node + stencil * reach * 0.6**level, *self.limits.T)
            errors = self._errors(near)[order]
            node = near[errors.argmax()]
        return float(errors.max())


def _tensor(axes: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


class Entry(NamedTuple):
    """One measured error, and the oracle's, which is infinite if the norm does not exist."""

    case: Case
    order: int
    p: float
    found: eignet.Measurement
    truth: float

    @property
    def deviation(self) -> float:
        return self.found.value / self.truth - 1

    @property
    def wrong(self) -> bool:
        allowed = 0.1 if self.p == math.inf else 0.05
        return not self.found.unresolved and abs(self.deviation) > allowed


def entries(case: Case, points: int = 1_200_000) -> Iterator[Entry]:
    """All eight of a case, against an oracle of about so many points."""
    target, network = case.build()
    oracle = Oracle(case, network.arrays(), points)
    for order in (0, 1):
        residual = eignet.Residual(target, network, eignet.Derivative(order))
        for p in EXPONENTS:
            yield Entry(case, order, p, residual.norm(p), oracle.norm(p, order))


def summary(results: Sequence[Entry]) -> str:
    done = [entry for entry in results if not entry.found.unresolved]
    missing = sum(entry.truth == math.inf for entry in results if entry.found.unresolved)
    worst = [
        max(abs(entry.deviation) for entry in done if (entry.p == math.inf) == sup)
        for sup in (False, True)
    ]
    wrong, unresolved = sum(entry.wrong for entry in done), len(results) - len(done)
    return (
        f"{len(results)} entries: {len(done)} done, of which {wrong} are wrong. "
        f"The worst is off by {worst[0]:.1%} for finite p, and by {worst[1]:.1%} for p = ∞.\n"
        f"{unresolved} are unresolved, and for {missing} of those no such norm exists."
    )


def main() -> None:
    results: list[Entry] = []

    def rows() -> Iterator[list[object]]:
        for entry in itertools.chain.from_iterable(map(entries, CASES)):
            results.append(entry)
            case, order, p, found, truth = entry
            status = "WRONG" if entry.wrong else found.unresolved or "done"
            figures = found.value, truth, f"{entry.deviation:+.1%}" if truth < math.inf else ""
            yield [case.name, case.space, order, p, *figures, status]

    print_table(["Target", "Space", "a", "p", "Measured", "Oracle", "Off by", "Status"], rows())
    print(summary(results))


if __name__ == "__main__":
    main()
