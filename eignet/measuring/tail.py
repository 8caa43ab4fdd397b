"""What the end of a built-in target's series does to a measured error."""

from eignet.measuring.norms import Measurement
from eignet.operators import Operator
from eignet.targets.base import Target


def with_tail(
    found: Measurement, target: Target, operator: Operator, p: float, bandwidth: float
) -> Measurement:
    """The measurement, flagged if the end of the target's series shapes it."""
    if found.unresolved or target.resolves(bandwidth, operator.order):
        return found
    reason = "γ − a is so small that the end of the target's series shapes the error"
    return found._replace(unresolved=reason)
