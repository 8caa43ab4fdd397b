"""Results go stale when a version in `NUMERICS` rises, so one must rise whenever they change."""

import numpy as np
import pytest

import eignet
from eignet import Box, Matern, ReLU, Sphere, Torus, catalog
from eignet.kernels.activations import relu_cos
from sweeps.experiments.networks.experiment import NetworkExperiment
from sweeps.experiments.networks.methods import METHODS

BUMP = eignet.OwnTarget(Box(1), lambda x: np.exp(-((x[:, 0] - 0.3) ** 2) / 1e-3))


def rough(space, parity="both"):
    return eignet.rough(space, 1, parity)


# Saved outputs, which detect change but prove nothing. If one moves, raise the version of the part
# that moved it, and renew them.
TIMES_RAISED = 15
CASES = [
    (eignet.MonteCarlo, ReLU(1), rough(Sphere(3), "even"), [0.40082987, 2.2772847]),
    (eignet.MonteCarlo, Matern(3), rough(Sphere(2)), [0.26236714, 0.60295135]),
    (
        eignet.Modewise,
        eignet.SVD(Sphere(1), Sphere(2), 2),
        rough(Sphere(1)),
        [0.30071054, 0.68189222],
    ),
    (eignet.Modewise, eignet.Translation(relu_cos), rough(Torus(1)), [0.19125266, 0.46962031]),
    (eignet.Stratified, ReLU(1.5), rough(Sphere(2), "even"), [0.4110995, 1.5740662]),
    (eignet.Quadrature, ReLU(2), rough(Sphere(2), "odd"), [0.06691478, 0.22283438]),
    (
        eignet.Quadrature,
        ReLU(1),
        eignet.random_field(Sphere(3), 1, "even"),
        [0.65916549, 2.5732884],
    ),
    (eignet.LeastSquares, ReLU(1), rough(Sphere(2), "even"), [0.10145383, 0.37406212]),
    (eignet.LeastSquares, eignet.Lifted(ReLU(1), Box(1)), BUMP, [0.0016903903, 0.020687007]),
]


def errors(method, kernel, target):
    residual = eignet.Residual(target, method(kernel, target).build(256).network)
    return [residual.norm(p).value for p in (2, np.inf)]


@pytest.mark.parametrize(("method", "kernel", "target", "saved"), CASES)
def test_results_change_only_with_the_version_of_the_numerics(method, kernel, target, saved):
    assert sum(version - 1 for version in catalog.NUMERICS.values()) == TIMES_RAISED
    assert errors(method, kernel, target) == pytest.approx(saved, rel=1e-6)


def test_every_part_has_a_version_and_every_version_a_use():
    tables = [
        *({"family": "relu", "method": method} for method in METHODS),
        *({"family": "translation", "target": target} for target in catalog.TARGETS),
        {"family": "zonal", "target": "singularity", "activation": "own.py:g"},
        {"family": "relu", "target": "own.py:f"},
        {"family": "svd", "domain": {"cloud": "points.npy"}},
        {"family": "svd", "domain": {"matrix": "kernel.npy"}},
    ]
    axes = {"p": [2, np.inf], "a": [0, 0.5]}
    used = set().union(*(NetworkExperiment(table).numerics(axes) for table in tables))
    assert used - METHODS.keys() == catalog.NUMERICS.keys() - METHODS.keys()


@pytest.mark.parametrize(
    ("table", "p", "is_split"),
    [
        ({}, [1, 2], True),
        ({}, [1, np.inf], False),
        ({"multiply_by": "own.py:w"}, [2], False),
        ({"target": "own.py:f"}, [2], False),
        ({"family": "svd", "domain": {"cloud": "points.npy"}}, [2], False),
    ],
)
def test_the_split_decides_only_plain_l2_errors_of_built_in_targets(table, p, is_split):
    used = NetworkExperiment({"family": "relu"} | table).numerics({"p": p, "a": [0]})
    assert ("split L² errors" in used) == is_split
