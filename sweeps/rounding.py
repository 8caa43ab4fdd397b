"""How far another processor's rounding can move an error. Anything more is drift.

The figures in the docstrings come from some 4,000 errors of all methods, computed again with
other BLAS kernels and instruction sets.
"""

from __future__ import annotations

import math

import numpy as np

from storage.groups import Group
from sweeps.studies.study import Study

RELATIVE, ABSOLUTE = 5e-5, 1e-13
"""For every error, and all that a custom cell is allowed. This leaves room for float32 and for
ill-conditioned solves, yet moves a slope by under 2e-4 even between sizes a factor of 2 apart."""

CANCELLATION = 1e-14
"""A network's values are rounded in proportion to its total variation, however much its weights
cancel. Under this share of it an error is unresolved, and errors moved by up to half as much."""

SAME_NETWORK = 1e-4
"""Networks whose total variations differ by less than this share are taken to be the same."""

SEARCH = 0.02
"""The share by which a search may end elsewhere when rounding breaks a tie. Sup norms moved by
up to 0.07%, and the errors of greedy networks in one dimension by up to 0.4%."""

BLIND_GREEDY, OTHER_CENTERS = 1e-6, 10.0
"""Greedy compares squares, so rounding picks its centres once the error nears √ε of the total
variation. That was seen from 2e-7 down, and changed errors by a factor of up to 4.3."""


def within_rounding(
    study: Study, group: Group, index: tuple[int, ...], error: float, total_variation: float
) -> bool:
    """Whether a rebuilt cell's `error` and `total_variation` agree with the entry at `index`."""
    stored = float(group.variables["error"].values[index])
    allowed = RELATIVE * stored + ABSOLUTE
    if not study.experiment.measured:
        return abs(error - stored) <= allowed

    cell = index[: len(study.grid)]
    labels = {dim: axis[i] for (dim, axis), i in zip(group.axes.items(), index, strict=True)}
    stored_variation = float(group.variables["total_variation"].values[cell])
    allowed += CANCELLATION * stored_variation
    if math.isclose(total_variation, stored_variation, rel_tol=SAME_NETWORK):
        # Points are added around the residual's peaks, and a symmetric one has ties among them.
        # Another draw moved norms by up to 1.1 times their uncertainty.
        uncertainty = float(np.nan_to_num(group.variables["uncertainty"].values[index]))
        allowed += stored * (SEARCH if labels["p"] == math.inf else 2 * uncertainty)
    if group.attrs["method"] == "greedy":
        if np.nanmin(group.variables["error"].values[cell]) < BLIND_GREEDY * stored_variation:
            return stored / OTHER_CENTERS <= error <= stored * OTHER_CENTERS
        # In one dimension the search for a centre converges until its trials tie.
        if 1 in (labels.get("q"), labels.get("input_dim")):
            allowed += SEARCH * stored
    return abs(error - stored) <= allowed
