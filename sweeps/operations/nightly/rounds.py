"""Choosing the steps of one round: the most gain for the cost, in the time that is left."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sweeps.operations.nightly.curves import STEP_SECONDS, Curve, Step

VALUE_RANGE = 8
"""A round takes the steps whose value is within this factor of the best."""
SHORTEST_ROUND = 2.0
"""Seconds. Up to this, a round also takes steps of less value, since each round ends in a fit."""


class Choice(NamedTuple):
    """A step of one curve, and the seconds of computing that it may have."""

    curve: Curve
    step: Step
    allowance: float


def choose(
    curves: Mapping[str, Sequence[Curve]], seconds_left: float, threads: int
) -> dict[str, list[Choice]]:
    """The next round's steps by experiment. The last of them may be allowed only in part."""
    offers = [
        (name, curve, step)
        for name, some in curves.items()
        for curve in some
        if (step := curve.best_step(seconds_left))
    ]
    offers.sort(key=lambda offer: -offer[2].value)
    chosen: dict[str, list[Choice]] = {}
    spent = charged = longest = 0.0
    for name, curve, step in offers:
        if step.value < offers[0][2].value / VALUE_RANGE and charged > SHORTEST_ROUND * threads:
            break
        # At worst the longest cell starts last, when the others are shared evenly.
        longest = max(longest, step.longest_cell)
        allowance = (seconds_left - longest) * threads + longest - spent
        if allowance < step.longest_cell:
            break
        chosen.setdefault(name, []).append(Choice(curve, step, allowance))
        spent += step.seconds
        charged += step.seconds + STEP_SECONDS
    return chosen
