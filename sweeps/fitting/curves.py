"""Error curves in logarithms, in batches of equal length so that every step is vectorised."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from eignet.arrays import Array, Indices

Flags = NDArray[np.bool_]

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
    """(c, k): the mean over seeds of log error, less `log_factor`."""
    log_factor: Array
    """(c, k): κ · log log size, the part of the log error that was declared."""
    deviations: Array
    """(c, k, n): each seed's distance from that mean; 0 where the seed is missing."""
    counts: Indices
    """(c, k): seeds at each size."""
    first: Indices
    """(c, k): the first input column with this size."""
    last: Indices
    """(c, k): the last input column with this size."""

    @cached_property
    def span(self) -> Array:
        """(c, 1): the range of log size."""
        return self.x[:, -1:] - self.x[:, :1]

    @cached_property
    def u(self) -> Array:
        """(c, k): log size, scaled to [0, 1]."""
        return (self.x - self.x[:, :1]) / self.span

    @cached_property
    def errors_of_mean(self) -> Array:
        """(c, k, n): the `deviations`, scaled so that their squares sum to the mean's variance."""
        pairs = self.counts * np.maximum(self.counts - 1, 1)
        return np.asarray(self.deviations / np.sqrt(pairs)[..., None])

    @property
    def standard_errors(self) -> Array:
        """(c, k): the standard error of the mean log error; 0 with one seed."""
        return np.asarray(np.linalg.norm(self.errors_of_mean, axis=2))

    @property
    def last_errors(self) -> Array:
        """(c,): the mean error at the largest size."""
        return np.asarray(np.exp(self.y[:, -1] + self.log_factor[:, -1]))

    def select(self, which: Indices, points: slice = slice(None)) -> "Curves":
        """Some of the curves, at some of their points."""
        names = [field.name for field in fields(self) if field.name != "rows"]
        return Curves(self.rows[which], *(getattr(self, name)[which, points] for name in names))


def batches(sizes: Array, logs: Array, kappa: float) -> Iterator[Curves]:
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
            log_size = x.ravel()[starts[points]]
            log_factor = kappa * np.log(log_size) if kappa else np.zeros_like(y)
            yield Curves(
                rows=rows,
                x=log_size,
                y=y - log_factor,
                log_factor=log_factor,
                deviations=np.where(present[points], merged[points] - y[..., None], 0),
                counts=counts,
                first=order.ravel()[starts[points]],
                last=order[is_last][points],
            )


def between(start: Indices, stop: Indices, k: int) -> Array:
    """(…, k): 1 for the points from `start` to `stop`, both included, and 0 for the others."""
    points = np.arange(k)
    return ((points >= start[..., None]) & (points <= stop[..., None])).astype(float)


def slope_weights(x: Array, inside: Array) -> Array:
    """The w for which Σ w·y is the least-squares slope over the points `inside` (0 or 1)."""
    centre = (inside * x).sum(axis=-1, keepdims=True) / inside.sum(axis=-1, keepdims=True)
    offsets = inside * (x - centre)
    weights: Array = offsets / (offsets**2).sum(axis=-1, keepdims=True)
    return weights
