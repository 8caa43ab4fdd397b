"""Each law that a fit can find is tabulated and drawn as it was fitted."""

import numpy as np
import pytest

import sweeps
from sweeps.report import write_report
from sweeps.report.curve_data import read_curves
from tests.sweeping import compute_and_fit

MODEL = """
def run(M, kind):
    return {
        "power": 1 / M,
        "added": 1 / M + 0.01,
        "quadrature": (M**-2 + 0.01**2) ** 0.5,
        "sharp": max(1 / M, 0.01),
        "exponential": 1.01**-M,
        "exponential on a floor": 1.05**-M + 0.01,
    }[kind]
"""
SPEC = """
[experiments.laws]
family = "custom"
cell = "model.py:run"
theory = 1
grid.M = { from = 2, to = 2048, factor = 2 }
grid.kind = ["power", "added", "quadrature", "sharp", "exponential", "exponential on a floor"]
"""


def test_the_line_that_is_drawn_passes_through_exact_errors(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "s.toml").write_text(SPEC)
    compute_and_fit(tmp_path / "s.toml")
    curves = read_curves(sweeps.fitted_tree(tmp_path / "s.zarr"))
    assert len(curves) == 6
    for curve in curves:
        law = curve.law(curve.sizes[curve.fitted])
        assert np.log(law) == pytest.approx(np.log(curve.mean[curve.fitted]), abs=0.02)
    page = write_report(tmp_path / "s.zarr", tmp_path / "report").read_text(encoding="utf-8")
    assert "exponential, rate 0.00995" in page
    assert "floor 0.01" in page
