"""How many seeds, or which size, would settle a curve."""

import math
from typing import NamedTuple

from sweeps.fitting.claim import Claim

MOST_SEEDS = 4096
"""More are never advised, nor added by a night."""

FEWEST_SEEDS = 8
"""With fewer, an interval may be narrow by luck."""

_MOST_DOUBLINGS = 8
"""No size is advised that is further past the window than this."""

_SPARE = 0.7
"""The exponent will move as well, so aim at this share of the width that would just do."""


class SizeAxis(NamedTuple):
    """What a curve is fitted against, and whether it can be repeated."""

    name: str
    is_width: bool = False
    has_seeds: bool = True

    def up_to(self, size: float) -> str:
        """The advice to extend the axis to this value."""
        value = f"{size:.0f}" if size >= 1000 and size % 1 == 0 else f"{size:.4g}"
        return f"{self.name} {'down' if self.is_width else 'up'} to {value}"


def narrowing(claim: Claim, axis: SizeAxis, share: float) -> tuple[str, str]:
    """Why the interval is wide, and what would shrink it to this `share` of its width."""
    share *= _SPARE
    lasting = claim.misfit_share
    if axis.has_seeds and share > lasting:
        # The seeds' part of the width falls like seeds^(-1/2), and adds in quadrature.
        needed = claim.seeds * (1 - lasting**2) / (share**2 - lasting**2)
        seeds = max(FEWEST_SEEDS, 2 ** math.ceil(math.log2(needed)))
        if seeds <= MOST_SEEDS:
            return "the seeds scatter too widely", f"{seeds} seeds"
    reason = "the curve is too far from a straight line"
    # What is left falls like 1 over the window's length in doublings.
    length = math.log2(claim.window_to / claim.window_from)
    doublings = min(max(math.ceil(length * (1 / max(share, 1e-3) - 1)), 2), _MOST_DOUBLINGS)
    if axis.is_width:
        return reason, axis.up_to(claim.window_from / 2**doublings)
    size = min(claim.window_to * 2**doublings, claim.largest_size)
    if size > claim.window_to:
        return reason, axis.up_to(size)
    return f"{reason}, and no larger size is within reach", ""
