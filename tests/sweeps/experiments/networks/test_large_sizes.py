"""Sizes past those that fit in memory."""

import pytest

import sweeps
from sweeps.errors import InputError
from sweeps.experiments.networks.experiment import NetworkExperiment

SPEC = """
[grid]
q = 2
r = 1
gamma = 1
M = [{size}]
[measure]
p = {p}
[experiments.net]
family = "relu"
method = "{method}"
"""


def plan(tmp_path, size, p, method):
    (tmp_path / "s.toml").write_text(SPEC.format(size=size, p=p, method=method))
    return sweeps.plan_sweep(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("size", "p", "method", "problem"),
    [
        (2**30 + 1, "[2]", "modewise", "past the limit of 1,073,741,824 here; lower it$"),
        (2**27, "[2, inf]", "monte-carlo", "67,108,864 here; lower it, or measure only p = 2$"),
        (2**27, "[2]", "quadrature", "past the limit of 67,108,864 here; lower it$"),
    ],
)
def test_a_size_that_cannot_be_measured_is_refused(tmp_path, size, p, method, problem):
    with pytest.raises(InputError, match=problem):
        plan(tmp_path, size, p, method)


@pytest.mark.full
def test_a_network_too_large_to_hold_follows_its_expected_error_but_is_not_exported(
    tmp_path, sweep
):
    spec = SPEC.format(size=2**27, p="[2]", method="monte-carlo")
    (tmp_path / "s.toml").write_text(spec + 'memory_limit = "600MiB"\n')
    results = sweep(tmp_path / "s.toml")("net")
    assert results.error.item() == pytest.approx(results.expected_error.item(), rel=0.3)
    with pytest.raises(InputError, match="134,217,728 neurons is too large to hold or to export"):
        sweeps.export_network(tmp_path / "s.zarr", "net", {})


@pytest.mark.parametrize(("p", "is_bounded"), [([2], True), ([2, 4], False)])
def test_plans_know_when_memory_stops_growing(p, is_bounded):
    size = NetworkExperiment({"family": "relu"}).size_of_most_memory({"p": p})
    assert (size <= 2**22) == is_bounded
