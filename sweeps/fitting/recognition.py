"""Deciding which law each curve follows, and fitting it on its window."""

from collections.abc import Iterator

import numpy as np

from eignet.arrays import Array, Indices
from sweeps.fitting import laws
from sweeps.fitting.curves import Curves, Flags
from sweeps.fitting.exponential import Stretches, above_floors, find_exponentials
from sweeps.fitting.final_rise import without_final_rise
from sweeps.fitting.window import search, whole

_FAR_FALL = np.log(1e5)
"""Over this fall in log error, an exponential is clear enough of its floor to be fitted alone."""

RISES_AGAIN = "; the error rises again after its least value"

Part = tuple[Curves, Indices, Indices, laws.Columns]
"""Curves that follow one law, the first and last point of their windows, and their fits."""


def fit_given_window(curves: Curves) -> Iterator[Part]:
    """Fit a plain power law to all the points, which are those of a window that the user gave."""
    windows = whole(curves)
    columns = laws.power_law(curves, windows) | {"window_reason": "the given window"}
    yield curves, windows.start, windows.stop, columns


def fit_recognised_laws(
    curves: Curves, floorless: Flags, algebraic: Flags, latest_start: Indices
) -> Iterator[Part]:
    """Sort the curves by their law, and fit it. A curve's later fit replaces its earlier one.

    A `floorless` curve gets no floor, an `algebraic` one is not called exponential, and no power
    law's window starts after the point `latest_start` of its curve.
    """
    curves, rises = without_final_rise(curves, ~floorless)
    stretches = find_exponentials(curves, ~algebraic)
    yield from _exponentials(curves, stretches, np.full(len(rises), np.nan))
    # An exponential that does not fall far is fitted close to its floor, which bends it.
    levels_off = np.isfinite(stretches.order) & (stretches.stop < curves.x.shape[1] - 1)
    is_bent = levels_off & (np.ptp(curves.y, axis=1) < _FAR_FALL)
    part = curves.select(np.flatnonzero(is_bent))
    yield from _exponentials_on_floors(part, part.last_errors, algebraic[is_bent])
    others = np.flatnonzero(np.isnan(stretches.order))
    if not len(others):
        return
    found = search(curves.select(others), floorless[others], latest_start[others])
    for p in np.unique(found.floor_power):
        alike = np.flatnonzero(found.floor_power == p)
        which, windows = others[alike], found.select(alike)
        part = curves.select(which)
        if 0 < p < np.inf:
            columns = laws.power_law_with_floor(part, windows, p)
        else:
            columns = laws.power_law(part, windows)
        reasons = zip(np.asarray(columns["window_reason"]).tolist(), rises[which], strict=True)
        columns["window_reason"] = [text + RISES_AGAIN if rose else text for text, rose in reasons]
        yield part, windows.start, windows.stop, columns
        if p > 0:
            yield from _exponentials_on_floors(part, np.asarray(columns["floor"]), algebraic[which])


def _exponentials(curves: Curves, stretches: Stretches, floors: Array) -> Iterator[Part]:
    """Fit those of the curves in which an exponential stretch was found."""
    if len(which := np.flatnonzero(np.isfinite(stretches.order))):
        part, start, stop = curves.select(which), stretches.start[which], stretches.stop[which]
        columns = laws.exponential_law(part, start, stop, stretches.order[which], floors[which])
        yield part, start, stop, columns


def _exponentials_on_floors(curves: Curves, floors: Array, algebraic: Flags) -> Iterator[Part]:
    """Look again with the floor subtracted, since it can make an exponential look like a power."""
    for which, excess in above_floors(curves, floors):
        stretches = find_exponentials(excess, ~algebraic[which])
        yield from _exponentials(excess, stretches, curves.last_errors[which])
