"""L² errors of varied ReLU^r networks, against the exact double sum over their neurons.

The oracle is plain NumPy and SciPy. Of eignet it takes only a network's arrays, and the target's
values along a meridian.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

import eignet
from benchmarks.timing import print_table

ANGLES = np.pi * (np.arange(2**17) + 0.5) / 2**17
DEGREES = 768
SPOILS = ("nothing", "signs", "scale", "one weight", "noise", "ripple")


def activation(r, t, order):
    """ReLU^r or its slope."""
    size = (r if order else 1) * np.abs(t) ** (r - order)
    return size * (np.sign(t) ** order if r % 1 else t > 0)


@lru_cache(maxsize=8)
def mean_of_products(q, r, order):
    """The mean over x of activation(x·y) activation(x·z), at even steps of the angle from y to z.

    Only x's shadow in their plane counts. Its length and its angle are independent.
    """
    turn = np.fft.rfft(activation(r, np.cos(np.append(ANGLES, np.pi + ANGLES)), order))
    by_angle = np.fft.irfft(np.abs(turn) ** 2)[: len(ANGLES) + 1] / (2 * len(ANGLES))
    return by_angle * special.poch(1, r - order) / special.poch((q + 1) / 2, r - order)


def overlaps(q, r, a, t):
    """⟨G_y, G_z⟩ for t = y·z, or that of their gradients if a = 1."""
    place = np.arccos(np.clip(t, -1, 1)) * (len(ANGLES) / np.pi)
    below = np.minimum(place.astype(int), len(ANGLES) - 1)

    def mean(order):
        table = mean_of_products(q, r, order)
        return table[below] + (place - below) * (table[below + 1] - table[below])

    return t * mean(1) - r**2 * mean(0) if a else mean(0)


def gegenbauer(q, t):
    previous, current = t, np.ones_like(t)
    for k in range(DEGREES):
        yield current
        following = ((2 * k + q - 1) * t * current - k * previous) / (k + q - 1) if k else t
        previous, current = current, following


def kernel_spectrum(q, r):
    k = np.arange(DEGREES)
    logs = special.gammaln((q + 1) / 2) + special.gammaln(r + 1) - special.gammaln((r - k) / 2 + 1)
    sizes = np.exp(logs - special.gammaln((r + k + q + 1) / 2)) / 2**r
    signed = sizes * np.nan_to_num(special.gammasgn((r - k) / 2 + 1))
    return signed * (k % 2 == 0) if r % 1 else signed / 2


@cache
def along_a_meridian(target):
    """The squared norms of f and of its gradient, and d_k times the mean of f P_k."""
    q, k = target.space.dim, np.arange(DEGREES)
    x = np.zeros((len(ANGLES), q + 1))
    x[:, 0], x[:, 1] = np.cos(ANGLES), np.sin(ANGLES)
    area, values = x[:, 1] ** (q - 1) / (x[:, 1] ** (q - 1)).sum(), target(x)
    energies = area @ values**2, area @ (target.derivative(1)(x) ** 2).sum(axis=1)
    counts = special.binom(k + q, q) - np.where(k > 1, special.binom(k + q - 2, q), 0)
    weighted = area * values
    return energies, counts * np.array([weighted @ p for p in gegenbauer(q, x[:, 0].copy())])


def exact_error(target, r, centers, weights, a):
    q, k = target.space.dim, np.arange(DEGREES)
    energies, amplitudes = along_a_meridian(target)
    sums = np.array([weights @ p for p in gegenbauer(q, centers[:, 0])])
    cross = (amplitudes * kernel_spectrum(q, r) * (k * (k + q - 1)) ** a) @ sums
    blocks = np.array_split(np.arange(len(weights)), 1 + len(weights) // 64)
    own = sum(weights[i] @ overlaps(q, r, a, centers[i] @ centers.T) @ weights for i in blocks)
    return np.sqrt(energies[a] - 2 * cross + own + target.tail_energy(a))


def spoilt(centers, weights, how, rng):
    weights, typical = weights.copy(), np.abs(weights).mean()
    if how == "signs":
        weights[rng.random(len(weights)) < 0.02] *= -1
    elif how == "scale":
        weights *= 1.05
    elif how == "one weight":
        weights[rng.integers(len(weights))] = typical * np.sqrt(len(weights))
    elif how == "noise":
        weights *= 1 + rng.normal(size=len(weights))
    elif how == "ripple":
        weights += 3 * typical * np.cos(rng.integers(10, 300) * np.arccos(centers[:, 0]))
    return weights


@cache
def target_of(name, q, gamma, parity):
    sphere = eignet.Sphere(q)
    if name == "smooth":
        return eignet.smooth(sphere, parity)
    return getattr(eignet, name)(sphere, gamma, parity)


class Trial(NamedTuple):
    """One network's error, as a share above the exact one, and its stated uncertainty."""

    spoil: str
    deviation: float
    uncertainty: float
    case: tuple


def trials(count: int, seed: int = 0, dimensions=(1, 2, 3, 4, 8, 32)) -> Iterator[Trial]:
    """Networks of 16 to 4,096 neurons, by four methods, a third of them under the gradient."""
    rng = np.random.default_rng(seed)
    while count:
        q, r = int(rng.choice(dimensions)), float(rng.choice([0.5, 1, 1, 1.3, 1.5, 2, 3]))
        name, gamma = (
            rng.choice(["rough", "rough", "singularity", "smooth"]),
            rng.choice([0.5, 1.5]),
        )
        a = int(r >= 1 and (gamma > 1 or name == "smooth") and rng.random() < 0.6)
        methods = ["MonteCarlo", "MonteCarlo", "Modewise", "Quadrature", "Stratified"]
        method, size, spoil = rng.choice(methods), int(2 ** rng.uniform(4, 12)), rng.choice(SPOILS)
        kernel = eignet.ReLU(r)
        target = target_of(name, q, gamma, kernel.parity)
        try:
            built = getattr(eignet, method)(kernel, target).build(size, rng).network
        except eignet.InadmissibleError:
            continue
        weights = spoilt(built.centers, built.weights, spoil, rng)
        exact = exact_error(target, r, built.centers, weights, a)
        if not exact > 3e-5 * np.abs(weights).sum():  # The double sum is lost to cancellation.
            continue
        network = eignet.Network(kernel, built.centers, weights)
        found = eignet.error(target, network, 2, eignet.Derivative(a))
        count -= 1
        case = q, r, str(name), float(gamma), a, str(method), size
        yield Trial(str(spoil), found.value / exact - 1, found.uncertainty, case)


def row(name: str, chosen: list[Trial]) -> list[object]:
    deviations = np.abs([trial.deviation for trial in chosen])
    stated = np.array([trial.uncertainty for trial in chosen])
    shares = f"{np.mean(deviations <= stated):.1%}", f"{np.median(stated):.2%}"
    return [name, len(chosen), *shares, f"{deviations.max():.1%}"]


def main() -> None:
    found = list(trials(200))
    groups = {
        "As built": [trial for trial in found if trial.spoil == "nothing"],
        "Spoilt": [trial for trial in found if trial.spoil != "nothing"],
        "All": found,
    }
    columns = ["Weights", "Networks", "Within uncertainty", "Median uncertainty", "Worst deviation"]
    print_table(columns, (row(*group) for group in groups.items()))
