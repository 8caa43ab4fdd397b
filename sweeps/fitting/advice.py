"""How many seeds, or which size, would settle a curve."""

import math
from typing import NamedTuple

from sweeps.fitting.evidence import Evidence

MOST_SEEDS = 4096
"""The most seeds that are advised, or that nightly runs add."""

FEWEST_SEEDS = 8
"""The fewest seeds that are advised. With fewer, an interval may be narrow by luck."""

_MOST_DOUBLINGS = 8
"""No size is advised that is further past the window than this."""

MOST_SIZES_IN_WINDOW = 12
"""More sizes on the same window hardly narrow the interval."""

SAFETY_FACTOR = 0.7
"""New data move the exponent too, so advice aims at this share of the width that would do."""


class SizeAxis(NamedTuple):
    """What a curve is fitted against, and whether it can be repeated."""

    name: str
    is_width: bool = False
    has_seeds: bool = True

    def up_to(self, size: float) -> str:
        """The advice to extend the axis to this value."""
        return f"{self.name} {'down' if self.is_width else 'up'} to {_size_text(size)}"


def _size_text(size: float) -> str:
    return f"{size:.0f}" if 1000 <= size < 1e12 and size % 1 == 0 else f"{size:.4g}"


def narrowing(evidence: Evidence, axis: SizeAxis, share: float) -> tuple[str, str]:
    """Why the interval is wide, and what would shrink it to this `share` of its width."""
    share *= SAFETY_FACTOR
    lasting = evidence.misfit_share
    if axis.has_seeds and share > lasting:
        # The seeds' part of the width falls like seeds^(-1/2), and adds in quadrature.
        needed = evidence.seeds * (1 - lasting**2) / (share**2 - lasting**2)
        seeds = max(FEWEST_SEEDS, 2 ** math.ceil(math.log2(needed)))
        if seeds <= MOST_SEEDS:
            return "the seeds scatter too widely", f"{seeds} seeds"
    reason = "the curve is too far from a straight line"
    # The rest of the width falls like 1 over the window's length in doublings.
    length = math.log2(evidence.window_to / evidence.window_from)
    return reason, more_sizes(evidence, axis, length * (1 / max(share, 1e-3) - 1))


def more_sizes(evidence: Evidence, axis: SizeAxis, doublings: float) -> str:
    """Advise sizes so many `doublings` past the window; if those cannot help, more within it."""
    factor = 2 ** min(max(math.ceil(doublings), 2), _MOST_DOUBLINGS)
    is_at_end = evidence.is_unresolved_later or not math.isnan(evidence.floor)
    if axis.is_width and not is_at_end:
        return axis.up_to(evidence.window_from / factor)
    size = min(evidence.window_to * factor, evidence.largest_size)
    if size > evidence.window_to and not is_at_end:
        return axis.up_to(size)
    if evidence.fitted_sizes >= MOST_SIZES_IN_WINDOW:
        return ""
    ends = f"from {_size_text(evidence.window_from)} to {_size_text(evidence.window_to)}"
    return f"{MOST_SIZES_IN_WINDOW} values of {axis.name} {ends}"
