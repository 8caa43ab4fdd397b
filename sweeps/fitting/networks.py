"""Fitting the errors of kernel networks, of whose curves something is known beforehand."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array
from sweeps.fitting.expected import ExpectedCurves
from sweeps.fitting.fit import Fits, Window, fit_curves
from sweeps.fitting.flat_results import FlatResults
from sweeps.fitting.predicted import PredictedCurves
from sweeps.fitting.variables import POWER
from sweeps.fitting.verdict import least_consistent
from sweeps.fitting.window import FEWEST_SIZES


def fit_networks(
    flat: FlatResults,
    theory: Fits,
    expected: ExpectedCurves | None,
    predicted: PredictedCurves | None,
    *,
    kappa: float,
    window: Window | None,
) -> Fits:
    """Fit every curve, and say whether it `stalls` at a floor that its prediction lacks.

    A spectral construction converges, and so should any curve with a theory line. They get a
    floor only if they stall. Any other flat stretch is taken to end, and stays in the window.
    """
    settled, unsettled = _settled(flat, expected)
    has_theory = np.isfinite(theory["theory"])
    is_spectral, kernel_type = flat.has_bandwidth(), theory["kernel_type"]
    fit = partial(
        fit_curves,
        flat.labels,
        flat.sizes,
        flat.errors,
        kappa=kappa,
        window=window,
        settled=settled,
        # A steep drop, as when M begins to resolve a target's frequency, ends in a power law.
        # Only a fit by neurons of type 0, such as waves, can go on dropping.
        algebraic=np.isfinite(kernel_type) & (is_spectral | (kernel_type > 0)),
    )
    fits, floored = fit(floorless=has_theory | is_spectral), fit()
    stalls = has_theory & _stalls(flat, floored["floor"], predicted)
    fits = {name: np.where(stalls, floored[name], values) for name, values in fits.items()}
    fits["stalls"] = stalls
    if window is None:
        plain = unsettled & (fits["model"] == POWER)
        fits["window_reason"][plain] = "all sizes: too few lie past the expected onset"
    return fits


def _settled(flat: FlatResults, expected: ExpectedCurves | None) -> tuple[Array, NDArray[np.bool_]]:
    """The size by which each curve's head has ended, and which curves must keep every size.

    Before its onset the exact curve is a staircase, and one step says less than the whole range.
    """
    if expected is None:
        return np.full(len(flat.errors), np.nan), np.zeros(len(flat.errors), bool)
    past_onset = flat.measured & (flat.labels >= expected.onset[:, None])
    unsettled = expected.known & (past_onset.sum(axis=1) <= FEWEST_SIZES)
    return np.where(unsettled, 0, np.where(flat.is_plain_l2(), expected.onset, np.nan)), unsettled


def _stalls(
    flat: FlatResults, floor: Array, predicted: PredictedCurves | None
) -> NDArray[np.bool_]:
    """Whether the errors near the floor fall clearly more slowly than is predicted for them."""
    if predicted is None or np.isnan(floor).all():
        return np.zeros(len(floor), bool)
    last = np.cumsum(flat.measured[:, ::-1], axis=1)[:, ::-1] <= FEWEST_SIZES
    near = flat.measured & (last | (flat.mean("error") < 2 * floor[:, None]))
    errors = np.where(near[..., None], flat.errors, np.nan)
    tail = fit_curves(flat.labels, flat.sizes, errors, window=(0, np.inf))
    # Misfit says nothing here. The floor was chosen from this same noise, so that counts double.
    noise = (tail["high"] - tail["exponent"]) * np.sqrt(1 - tail["misfit_share"] ** 2)
    least = least_consistent(predicted.slope(flat.sizes, near))
    return np.asarray(np.isfinite(floor) & (tail["exponent"] + 2 * noise < least))
