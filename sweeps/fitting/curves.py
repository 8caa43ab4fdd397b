"""Error curves in logarithms, in batches of equal length so that every step is vectorised."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eignet.arrays import Array, Indices

BATCH_POINTS = 4096
"""Sizes in one batch, summed over its curves. Keeps the search for bends in the cache."""


@dataclass(frozen=True)
class Curves:
    """c curves with k distinct rising sizes each, and up to n seeds."""

    rows: Indices
    """(c,): where each curve stood in the input."""
    x: Array
    """(c, k): log size."""
    y: Array
    """(c, k): the mean over seeds of log error."""
    deviations: Array
    """(c, k, n): each seed's distance from that mean; 0 where the seed is missing."""
    counts: Indices
    """(c, k): seeds at each size."""
    first: Indices
    """(c, k): the first input column with this size."""
    last: Indices
    """(c, k): the last input column with this size."""


def batches(sizes: Array, logs: Array) -> Iterator[Curves]:
    """Group curves by their number of usable sizes.

    `sizes` is (c, k) and `logs` (c, k, n), with NaN for what must stay out. Columns of equal
    size become one point, because they say no more about the slope than one does.
    """
    count, width, _ = logs.shape
    x = np.where(np.isfinite(logs).any(axis=2), np.log(sizes), np.inf)
    order = np.argsort(x, axis=1, kind="stable")
    x = np.take_along_axis(x, order, axis=1)
    logs = np.take_along_axis(logs, order[..., None], axis=1)
    is_new = np.ones_like(x, dtype=bool)
    is_new[:, 1:] = x[:, 1:] != x[:, :-1]
    is_last = np.roll(is_new, -1, axis=1)
    usable = np.isfinite(x)
    lengths = (is_new & usable).sum(axis=1)

    starts = np.flatnonzero(is_new)
    known = np.isfinite(logs).reshape(count * width, -1)
    totals = np.add.reduceat(np.where(known, logs.reshape(known.shape), 0), starts)
    repeats = np.add.reduceat(known.astype(np.int64), starts)
    merged, present = totals / np.maximum(repeats, 1), repeats > 0
    offsets = np.searchsorted(starts, np.arange(count) * width)

    for k in np.unique(lengths[lengths > 0]):
        members = np.flatnonzero(lengths == k)
        step = max(1, BATCH_POINTS // k)
        for start in range(0, len(members), step):
            rows = members[start : start + step]
            points = offsets[rows, None] + np.arange(k)
            counts = present[points].sum(axis=2)
            y = merged[points].sum(axis=2) / counts
            yield Curves(
                rows=rows,
                x=x.ravel()[starts[points]],
                y=y,
                deviations=np.where(present[points], merged[points] - y[..., None], 0),
                counts=counts,
                first=order.ravel()[starts[points]],
                last=order[is_last][points],
            )


def slope_weights(x: Array, inside: Array) -> Array:
    """The w for which Σ w·y is the least-squares slope over the points `inside` (0 or 1)."""
    centre = (inside * x).sum(axis=-1, keepdims=True) / inside.sum(axis=-1, keepdims=True)
    offsets = inside * (x - centre)
    weights: Array = offsets / (offsets**2).sum(axis=-1, keepdims=True)
    return weights
