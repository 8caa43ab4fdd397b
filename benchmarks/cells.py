"""One cell of a sweep, computed as a worker computes it, in a process of its own."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from sweeps.experiments.base import Outcome
from sweeps.experiments.networks.experiment import NetworkExperiment

CURVES = {
    "relu": {"q": 2, "r": 1.0, "gamma": 1.0},
    "zonal": {"q": 2, "beta": 4.0, "gamma": 1.0},
    "translation": {"input_dim": 2, "q": 1, "gamma": 1.0},
    "svd": {"q": 2, "beta": 4.0, "gamma": 1.0},
}


class Job(NamedTuple):
    """A cell of one of the `CURVES`, with some of its coordinates changed."""

    family: str
    method: str
    size: int
    p: float = 2
    a: float = 0
    changes: tuple[tuple[str, float], ...] = ()

    def compute(self, seed: int = 0) -> Outcome:
        experiment = NetworkExperiment({"family": self.family, "method": self.method})
        cell = CURVES[self.family] | dict(self.changes) | {"M": self.size, "seed": seed}
        measures = [{"p": self.p, "a": self.a}]
        return next(experiment.compute(None, [cell], measures, lambda: np.random.default_rng(seed)))


class Cost(NamedTuple):
    """Processor seconds of a process's first cell and of a further seed, and the peak in MiB."""

    first: float
    further: float
    peak: float


def _measure(job: Job) -> tuple[Cost, bool]:
    from numba.core.event import install_recorder

    import eignet.methods.spectral  # noqa: F401  Imports are part of start-up, not of a cell.

    threadpool_limits(1)
    times = []
    with install_recorder("numba:compile") as compilations:
        while len(times) < 2 or (len(times) < 6 and sum(times[1:]) < 0.3):
            start = time.process_time()
            job.compute(seed=len(times))
            times.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
        20 if sys.platform == "darwin" else 10
    )
    return Cost(times[0], min(times[1:]), peak), bool(compilations.buffer)


def cost_of(job: Job) -> Cost:
    """Measure in a fresh process, and once more if the first had to compile."""
    # A process started in any other way would inherit this one's peak memory.
    for _ in range(2):
        with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
            cost, compiled = pool.submit(_measure, job).result()
        if not compiled:
            break
    return cost
