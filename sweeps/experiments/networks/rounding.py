"""How far another processor's rounding can move a network's error. Anything more is drift.

The figures in the docstrings come from some 4,000 errors of all methods, computed again with
other BLAS kernels and instruction sets.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from sweeps.experiments.base import Range, StoredEntry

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


def range_for_networks(stored: StoredEntry, usual: Range, outputs: Mapping[str, float]) -> Range:
    """The `usual` range, widened for a rebuilt network that gave these `outputs`."""
    variation = stored.outputs["total_variation"]
    margin = CANCELLATION * variation
    if math.isclose(outputs.get("total_variation", math.nan), variation, rel_tol=SAME_NETWORK):
        # Points are added around the residual's peaks, and a symmetric one has ties among them.
        # Another draw moved norms by up to 1.1 times their uncertainty.
        uncertainty = 0 if math.isnan(stored.uncertainty) else stored.uncertainty
        margin += stored.error * (SEARCH if stored.labels["p"] == math.inf else 2 * uncertainty)
    return usual.widened(margin)


def range_for_greedy(stored: StoredEntry, usual: Range) -> Range:
    """The `usual` range, widened where rounding may choose other centres."""
    if stored.least_error < BLIND_GREEDY * stored.outputs["total_variation"]:
        return Range(stored.error / OTHER_CENTERS, stored.error * OTHER_CENTERS)
    # In one dimension the search for a centre converges until its trials tie.
    if 1 in (stored.labels.get("q"), stored.labels.get("input_dim")):
        return usual.widened(SEARCH * stored.error)
    return usual
