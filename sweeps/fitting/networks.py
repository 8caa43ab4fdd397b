"""Fitting the errors of our own methods, of whose curves something is known beforehand."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.expected import ExpectedCurves
from sweeps.fitting.fit import Fits, Window, fit_curves
from sweeps.fitting.laws import POWER
from sweeps.fitting.layout import Layout
from sweeps.fitting.predicted import PredictedCurves
from sweeps.fitting.verdict import least_consistent
from sweeps.fitting.window import FEWEST_SIZES


def fit_networks(
    layout: Layout,
    theory: Fits,
    expected: ExpectedCurves | None,
    predicted: PredictedCurves | None,
    *,
    kappa: float,
    window: Window | None,
) -> Fits:
    """Fit every curve, and say whether it `stalls` at a floor that its prediction lacks.

    A spectral construction converges, and so should any curve with a theory line. They get a
    floor only if they stall. Any other flat stretch is a wiggle, and stays in the window.
    """
    settled, unsettled = _settled(layout, expected)
    has_theory = np.isfinite(theory["theory"])
    is_spectral, kernel_type = layout.has_bandwidth(), theory["kernel_type"]
    fit = partial(
        fit_curves,
        layout.labels,
        layout.sizes,
        layout.errors,
        kappa=kappa,
        window=window,
        settled=settled,
        # A steep drop, as when M begins to resolve a target's frequency, ends in a power law.
        # Only a fit by neurons of type 0, such as waves, can go on dropping.
        algebraic=np.isfinite(kernel_type) & (is_spectral | (kernel_type > 0)),
    )
    fits, floored = fit(floorless=has_theory | is_spectral), fit()
    stalls = has_theory & _stalls(layout, floored["floor"], predicted)
    fits = {name: np.where(stalls, floored[name], values) for name, values in fits.items()}
    fits["stalls"] = stalls
    if window is None:
        plain = unsettled & (fits["model"] == POWER)
        fits["window_reason"][plain] = "all sizes: too few lie past the expected onset"
    return fits


def _settled(layout: Layout, expected: ExpectedCurves | None) -> tuple[Array, NDArray[np.bool_]]:
    """The size by which each curve's head has ended, and which curves must keep every size.

    Before its onset the exact curve is a staircase, and one step says less than the whole range.
    """
    if expected is None:
        return np.full(len(layout.errors), np.nan), np.zeros(len(layout.errors), bool)
    past_onset = layout.measured & (layout.labels >= expected.onset[:, None])
    unsettled = expected.known & (past_onset.sum(axis=1) <= FEWEST_SIZES)
    return np.where(unsettled, 0, np.where(layout.is_plain_l2(), expected.onset, np.nan)), unsettled


def _stalls(layout: Layout, floor: Array, predicted: PredictedCurves | None) -> NDArray[np.bool_]:
    """Whether the errors near the floor fall clearly more slowly than is predicted for them."""
    if predicted is None or np.isnan(floor).all():
        return np.zeros(len(floor), bool)
    last = np.cumsum(layout.measured[:, ::-1], axis=1)[:, ::-1] <= FEWEST_SIZES
    near = layout.measured & (last | (layout.mean("error") < 2 * floor[:, None]))
    errors = np.where(near[..., None], layout.errors, np.nan)
    tail = fit_curves(layout.labels, layout.sizes, errors, window=(0, np.inf))
    # Misfit says nothing here. The floor was found in this same noise, which so counts double.
    noise = (tail["high"] - tail["exponent"]) * np.sqrt(1 - tail["misfit_share"] ** 2)
    least = least_consistent(predicted.slope(layout.sizes, near))
    return np.asarray(np.isfinite(floor) & (tail["exponent"] + 2 * noise < least))
