"""The order in which a search takes its points."""

import numpy as np
import pytest

from eignet.probing.search import Peaks


@pytest.mark.parametrize("count", [0, 1, 40, 500, 900])
@pytest.mark.parametrize("distinct", [1, 30, 10**9])
def test_the_highest_peaks_come_first_and_ties_keep_their_order(count, distinct):
    heights = np.random.default_rng(0).integers(distinct, size=500).astype(float)
    rows = sorted(range(500), key=lambda row: -heights[row])[:count]
    highest = Peaks(np.arange(500.0)[:, None], heights).highest(count)
    assert highest.points.ravel().tolist() == rows
