"""The report's figures, for a notebook or a script.

Each function takes a store, or the tree that `sweeps.fitted_tree` gives, then optionally an
experiment's name, and values of axes to keep: `plot_curves("demo.zarr", "relu", q=2, p=[2])`.
"""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from storage.places import Location
from sweeps.errors import InputError
from sweeps.reduction import fitted_tree
from sweeps.report import wording
from sweeps.report.charts.figure import draw
from sweeps.report.charts.kinds import KINDS
from sweeps.report.charts.layout import Sheet
from sweeps.report.curve_data import Curve, read_curves

Source = Location | xr.DataTree
MOST_PANELS = 90


def plot_curves(source: Source, experiment: str | None = None, /, **axes: Any) -> Figure:
    """Log-log errors with the seeds' range, the fit, the theorem and the exact expectation."""
    return _plot("curves", source, experiment, axes, "no curve has an error yet")


def plot_slopes(source: Source, experiment: str | None = None, /, **axes: Any) -> Figure:
    """The exponent between neighbouring sizes."""
    return _plot("slopes", source, experiment, axes, "no curve has an error yet")


def plot_exponents(source: Source, experiment: str | None = None, /, **axes: Any) -> Figure:
    """Measured exponents against the theorems'."""
    return _plot("exponents", source, experiment, axes, "no curve has both a fit and a theorem")


def plot_history(source: Source, experiment: str | None = None, /, **axes: Any) -> Figure:
    """Each exponent by night, with its interval, its verdict and the theory line."""
    return _plot("history", source, experiment, axes, "no night has fitted an exponent yet")


def plot_maps(source: Source, experiment: str | None = None, /, **axes: Any) -> Figure:
    """Exponents over (γ, q) and (γ, β), with the boundary between regimes."""
    return _plot("maps", source, experiment, axes, "a map takes two values of γ and of q or β")


def plot_methods(source: Source, /, **axes: Any) -> Figure:
    """Methods on one problem, by neurons and by seconds.

    A value of a method's own axis selects among its lines, and keeps the other methods.
    """
    return _plot("methods", source, None, axes, "no two experiments share a target and a curve")


def _plot(
    kind: str, source: Source, experiment: str | None, axes: dict[str, Any], why_empty: str
) -> Figure:
    curves = read_curves(source if isinstance(source, xr.DataTree) else fitted_tree(source))
    if experiment is not None:
        curves = _select(curves, "experiment", experiment)
    for axis, requested in axes.items():
        kept = set(_select(curves, axis, requested))
        if kind == "methods" and any(axis in curve.method_axes for curve in curves):
            kept |= {curve for curve in curves if axis not in curve.row.axes}
        curves = [curve for curve in curves if curve in kept]
    charts = KINDS[kind].charts(curves)
    if not charts:
        raise InputError(f"nothing to plot: {why_empty}")
    if len(charts) > MOST_PANELS:
        raise InputError(f"{len(charts)} panels are over {MOST_PANELS}; fix an axis, as in q=2")
    return draw(Sheet(charts, KINDS[kind].legend, KINDS[kind].columns))


def _select(curves: list[Curve], axis: str, requested: Any) -> list[Curve]:
    """Keep the curves with these values, compared as they are printed, so that 0.1 + 0.2 is 0.3."""
    tags = [curve.row.tags for curve in curves]
    known = dict.fromkeys(tag[axis] for tag in tags if axis in tag)
    if not known:
        names = ", ".join(dict.fromkeys(name for tag in tags for name in tag))
        raise InputError(f"these curves have no axis {axis}; they have {names}")
    values = [
        "∞" if v == "inf" else wording.label(v) for v in np.ravel(np.array(requested, object))
    ]
    if unknown := [value for value in values if value not in known]:
        raise InputError(f"no curve has {axis} = {unknown[0]}; there are {', '.join(known)}")
    return [curve for curve, tag in zip(curves, tags, strict=True) if tag.get(axis) in values]
