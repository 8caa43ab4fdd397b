"""The exponents that a user claims for the curves of a custom experiment."""

from __future__ import annotations

import inspect
import math
from pathlib import Path
from typing import Any

import numpy as np

from sweeps.custom import accepts, as_number, keywords
from sweeps.errors import SettingError
from sweeps.execution.runner import Runners
from sweeps.experiment import Cell, Theory
from sweeps.usercode.bundle import gather
from sweeps.usercode.workspace import Workspace


def claimed(claim: float | str, curves: list[Cell], folder: Path, runners: Runners) -> list[Theory]:
    """The theory of each curve, from one exponent or from a function of the curve's axes.

    The function's file gets a runner of its own: no result depends on it, so it is not tracked.
    """
    if isinstance(claim, str):
        return runners.ask(gather(folder, [claim]), _call_for_each, claim, curves)
    return [Theory(exponent=claim)] * len(curves)


def _call_for_each(workspace: Workspace, reference: str, curves: list[Cell]) -> list[Theory]:
    function = workspace.function(reference)
    parameters = inspect.signature(function).parameters
    theories = []
    for curve in curves:
        taken = {axis: value for axis, value in curve.items() if accepts(parameters, axis)}
        where = ", ".join(f"{axis} = {value!r}" for axis, value in curve.items()) or "no axes"
        try:
            exponent = function(**keywords(function, taken))
        except Exception as error:
            problem = f"{reference} fails for the curve with {where}: {workspace.explain(error)}"
            raise SettingError("theory", problem) from error
        theories.append(_theory(exponent, f"for the curve with {where}, {reference}"))
    return theories


def _theory(exponent: Any, source: str) -> Theory:
    if exponent is None:
        return Theory(caveat="no exponent is claimed for this curve")
    number = as_number(exponent)
    if isinstance(exponent, bool | np.bool_) or number is None or not 0 < number < math.inf:
        raise SettingError(
            "theory",
            f"{source} returns {exponent!r:.60}; it must return the positive s of "
            "error ∝ size^-s, or None for no claim",
        )
    return Theory(exponent=number)
