"""The ratio to cache-blocked NumPy in every dimension from 1 to 128, and at lopsided sizes."""

from functools import partial

import numpy as np

import eignet
from benchmarks.plain import BLOCKS, blocked_network
from benchmarks.timing import best_seconds, print_table, unit_vectors, use_one_core

# Points, neurons, and the dimensions at which to try them.
_SOME = (1, 2, 3, 4, 8, 16, 32, 64, 128)
SIZES = [
    (1000, 5000, range(1, 129)),
    (50000, 100, _SOME),
    (250, 100000, _SOME),
    (1, 100000, _SOME),
]


def ratio(q: int, r: float, points: int, neurons: int) -> float:
    rng = np.random.default_rng(q)
    centers, x = unit_vectors(rng, neurons, q), unit_vectors(rng, points, q)
    weights = rng.normal(size=neurons)

    def ours():
        return eignet.Network(eignet.ReLU(r), centers, weights)(x)

    plain = [partial(blocked_network, r, centers, weights, x, block) for block in BLOCKS]
    assert np.abs(ours() - plain[0]()).max() < 1e-10 * np.abs(weights).sum()
    return min(best_seconds(form, 2) for form in plain) / best_seconds(ours)


def summarise(r: float, points: int, neurons: int, dimensions: range) -> list[object]:
    ratios = {q: ratio(q, r, points, neurons) for q in dimensions}
    worst = min(ratios, key=ratios.get)
    return [r, points, neurons, *(ratios[q] for q in (1, 2, 8, 32, 128)), ratios[worst], worst]


def main() -> None:
    use_one_core()
    columns = ["r", "Points", "Neurons", "q = 1", "2", "8", "32", "128", "Least", "at q"]
    print_table(columns, (summarise(r, *size) for r in (1, 1.5) for size in SIZES))
