"""Network evaluation against the fastest form of each peer, in 10⁹ pairs a second."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import eignet
from benchmarks.peers import PEERS
from benchmarks.timing import best_seconds, print_table, unit_vectors, use_one_core

POINTS = 4096
NEURONS = 32768
# q, r and neurons.
CASES = [
    (2, 1, NEURONS),
    (2, 2, NEURONS),
    (8, 1, NEURONS),
    (32, 1, NEURONS),
    (2, 1.3, NEURONS),
    (2, 1, 2**20),
]


def compare(q: int, r: float, neurons: int) -> Iterator[object]:
    rng = np.random.default_rng(0)
    centers, x = unit_vectors(rng, neurons, q), unit_vectors(rng, POINTS, q)
    weights = rng.normal(size=neurons)
    gigapairs = POINTS * neurons / 1e9

    def ours():
        return eignet.Network(eignet.ReLU(r), centers, weights)(x)

    def rate(form, count, repeats):
        run = partial(form, centers[:count], weights[:count], x)
        run()
        return POINTS * count / 1e9 / best_seconds(run, repeats)

    values, rates, gap = ours(), [], 0.0
    for forms in PEERS.values():
        fastest = max((form for _, form in forms(q, r)), key=lambda form: rate(form, NEURONS, 2))
        rates.append(rate(fastest, neurons, 5 if neurons == NEURONS else 2))
        gap = max(gap, np.abs(fastest(centers, weights, x) - values).max() / np.abs(weights).sum())
    assert gap < 1e-10, f"the results differ by {gap:.1e} of Σ|weights|"
    own = gigapairs / best_seconds(ours, 15)
    yield from (q, r, neurons, *rates, own, own / max(rates), f"{gap:.0e}")


def main() -> None:
    use_one_core()
    columns = ["q", "r", "Neurons", *PEERS, "eignet", "Ratio", "Difference"]
    print_table(columns, (compare(*case) for case in CASES))
