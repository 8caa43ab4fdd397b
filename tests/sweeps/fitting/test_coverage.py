"""The simulation behind the table in docs/fitting.md."""

import pytest

from benchmarks.coverage import score

pytestmark = pytest.mark.parametrize("rho", [0.0, 0.8])


@pytest.mark.parametrize("seeds", [3, 5, 20])
def test_clean_curves_are_covered_at_the_nominal_rate(seeds, rho):
    result = score("clean", seeds, rho)
    assert 0.93 <= result.coverage <= 0.98
    assert result.against_t <= 1.5
    assert result.floors < 0.02


@pytest.mark.parametrize(
    "case",
    [
        "declared κ = 1/2",
        "floor, by maximum",
        "floor, by root-sum-square",
        "head of slope 0",
        "head of slope 2s",
        "factor 1 + 512/M",
        "s = 0.15, floor by maximum",
    ],
)
@pytest.mark.parametrize("seeds", [3, 5, 20])
def test_bent_curves_are_covered(case, seeds, rho):
    result = score(case, seeds, rho, trials=500)
    assert result.coverage >= (0.85 if seeds == 3 else 0.9)
    assert result.half_width < 0.2
    assert result.exponentials == 0


@pytest.mark.parametrize(
    "case", ["floor, added", "floor at 2¹², added", "s = 1.5, floor at 2¹³, added"]
)
def test_an_added_floor_is_covered_with_five_seeds(case, rho):
    result = score(case, 5, rho, trials=500)
    assert result.coverage >= 0.9
    assert result.floors > 0.5
