"""Reading the stored expected and predicted curves that belong to a results group."""

import numpy as np
import xarray as xr

from eignet.arrays import Array
from sweeps.fitting.curves import Flags
from sweeps.fitting.expected import ExpectedCurves
from sweeps.fitting.flat_results import FlatResults
from sweeps.fitting.predicted import DOUBLINGS, PredictedCurves


def read_expected(flat: FlatResults, expected: xr.Dataset) -> ExpectedCurves:
    """The expected L² curve of the networks behind each curve, from the group `expected`."""
    expected = flat.aligned(expected)
    sizes = expected["expected_size"].values
    errors = flat.per_curve(expected["expected_error"].variable, expected_size=len(sizes))
    limits = flat.per_curve(expected["expected_limit"].variable)
    return ExpectedCurves(sizes, np.where(errors > 0, errors, np.nan), limits)


def read_predicted(flat: FlatResults, predicted: xr.Dataset) -> PredictedCurves:
    """The shapes that are predicted for each curve, from the group `predicted_curves`."""
    predicted = flat.aligned(predicted)
    shapes = predicted["predicted_error"]

    def at(sizes: Array) -> Array:
        chosen = shapes.reindex(predicted_size=sizes).variable
        count = shapes.sizes["predicted_shape"]
        errors = flat.per_curve(chosen, predicted_shape=count, predicted_size=len(sizes))
        return np.where((errors > 0) & np.isfinite(errors), errors, np.nan)

    doublings, largest = np.array(DOUBLINGS), flat.per_curve(predicted["largest_size"].variable)
    return PredictedCurves(at(flat.labels), doublings, at(doublings), largest)


def lacks_prediction(flat: FlatResults, predicted: xr.Dataset | None) -> Flags:
    """(curves,): whether a network's error is stored, but the prediction for it is not yet."""
    lacking = flat.measured & flat.is_network
    if predicted is not None:
        ready = flat.aligned(predicted)["predicted_yet"].reindex(predicted_size=flat.labels)
        lacking &= flat.per_curve(ready.variable, predicted_size=len(flat.labels)) != 1
    return np.asarray(lacking.any(axis=1))
