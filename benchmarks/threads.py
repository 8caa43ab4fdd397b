"""A new network's values, and its error, on one core and on two, by the wall clock."""

import os
import time
from collections.abc import Callable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import eignet
from benchmarks.timing import print_table
from eignet.kernels.activations import relu_cos

S1, S2, T2 = eignet.Sphere(1), eignet.Sphere(2), eignet.Torus(2)
RELU, MATERN, TRANSLATION = eignet.ReLU(1), eignet.Matern(4), eignet.Translation(relu_cos)
# The path, the kernel, its space, neurons and points, and the operator if there is one.
VALUES = [
    ("pairs, q = 8", RELU, eignet.Sphere(8), 2**15, 4096),
    ("pairs, q = 32", RELU, eignet.Sphere(32), 2**15, 4096),
    ("pairs, q = 8", RELU, eignet.Sphere(8), 100, 2**19),
    ("pairs, q = 8", RELU, eignet.Sphere(8), 2**20, 4),
    ("relu tree", RELU, S2, 2**15, 4096),
    ("relu tree", RELU, S2, 2**20, 4096),
    ("relu tree", RELU, S2, 2**12, 2**18),
    ("relu tree, r = 1.3", eignet.ReLU(1.3), S2, 2**15, 4096),
    ("relu tree, gradient", eignet.ReLU(2), S2, 2**20, 4096, eignet.Derivative(1)),
    ("relu, a = 0.5", RELU, S2, 2**19, 4096, eignet.Bessel(0.5)),
    ("zonal pairs, q = 3", eignet.Matern(5), eignet.Sphere(3), 2**14, 4096),
    ("zonal tree", MATERN, S2, 2**20, 4096),
    ("translation", TRANSLATION, T2, 2**15, 4096),
    ("svd", eignet.SVD(S2, S2, 4), S2, 2**20, 4096),
    ("svd", eignet.SVD(S1, S1, 2), S1, 100, 2**18),
]
# The same for errors, with p in place of the points.
ERRORS = [
    ("relu", RELU, S2, 2**20, 2),
    ("relu", RELU, S2, 2**20, np.inf),
    ("relu, q = 8", RELU, eignet.Sphere(8), 2**16, 2),
    ("relu, q = 8", RELU, eignet.Sphere(8), 2**16, np.inf),
    ("zonal", MATERN, S2, 2**18, 2),
    ("zonal", MATERN, S2, 2**18, np.inf),
]
SECONDS_A_ROW = 0.4

Case = tuple[list[object], Callable[[], object]]


def values(name, kernel, space, neurons, points, operator=lambda network: network) -> Case:
    rng = np.random.default_rng(0)
    centers = kernel.random_centers(space, neurons, rng, spread=False)
    weights, x = rng.normal(size=neurons), space.sample(points, rng)
    return [name, neurons, points], lambda: operator(eignet.Network(kernel, centers, weights))(x)


def error(name, kernel, space, neurons, p) -> Case:
    target = eignet.rough(space, 1, parity=kernel.parity)
    built = eignet.MonteCarlo(kernel, target).build(neurons, seed=0).network

    def measure():
        return eignet.error(target, eignet.Network(kernel, built.centers, built.weights), p).value

    return [f"error in L^{p:g}, {name}", neurons, ""], measure


def use_cores(count: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(count)
    threadpool_limits(count)


def row(case: Case) -> Iterator[object]:
    """The best of several runs, taken in turn so that a disturbance meets both alike."""
    labels, work = case
    work()
    best, results, spent = {1: np.inf, 2: np.inf}, {}, []
    while len(spent) < 4 or (sum(spent) < SECONDS_A_ROW and len(spent) < 40):
        for cores in best:
            use_cores(cores)
            start = time.perf_counter()
            results[cores] = work()
            spent.append(time.perf_counter() - start)
            best[cores] = min(best[cores], spent[-1])
    assert np.array_equal(results[1], results[2]), f"{labels}: the results differ"
    yield from (*labels, 1e3 * best[1], 1e3 * best[2], best[1] / best[2])


def cases() -> Iterator[Case]:
    yield from (values(*case) for case in VALUES)
    yield from (error(*case) for case in ERRORS)


def main() -> None:
    columns = ["Path", "Neurons", "Points", "One core (ms)", "Two cores (ms)", "Ratio"]
    print_table(columns, map(row, cases()))
