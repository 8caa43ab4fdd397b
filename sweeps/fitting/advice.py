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

_MOST_SIZES = 12
"""More sizes on the same window hardly narrow the interval."""

_SPARE = 0.7
"""The exponent will move as well, so aim at this share of the width that would just do."""


class SizeAxis(NamedTuple):
    """What a curve is fitted against, and whether it can be repeated."""

    name: str
    is_width: bool = False
    has_seeds: bool = True

    def up_to(self, size: float) -> str:
        """The advice to extend the axis to this value."""
        return f"{self.name} {'down' if self.is_width else 'up'} to {_text(size)}"


def _text(size: float) -> str:
    return f"{size:.0f}" if 1000 <= size < 1e12 and size % 1 == 0 else f"{size:.4g}"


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
    return reason, more_sizes(claim, axis, length * (1 / max(share, 1e-3) - 1))


def more_sizes(claim: Claim, axis: SizeAxis, doublings: float) -> str:
    """The advice to go so far past the window, or where that cannot help, to fill it in."""
    factor = 2 ** min(max(math.ceil(doublings), 2), _MOST_DOUBLINGS)
    is_at_end = claim.is_unresolved_later or not math.isnan(claim.floor)
    if axis.is_width and not is_at_end:
        return axis.up_to(claim.window_from / factor)
    size = min(claim.window_to * factor, claim.largest_size)
    if size > claim.window_to and not is_at_end:
        return axis.up_to(size)
    if claim.fitted_sizes >= _MOST_SIZES:
        return ""
    ends = f"from {_text(claim.window_from)} to {_text(claim.window_to)}"
    return f"{_MOST_SIZES} values of {axis.name} {ends}"
