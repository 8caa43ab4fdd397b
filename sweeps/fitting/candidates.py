"""How well each candidate explains a curve that follows a power law for some of its sizes.

A *head* is the pre-asymptotic stretch at the smallest sizes, and a *floor* is the level at which
the error stops falling. There are three kinds of candidate: the `shapes`, the laws with a gradual
floor, and a line that errors without seed noise settle on. All are weighed against one another.
With u the log size scaled to [0, 1], all are written as

    log error = a − slope · trend(u) + amplitude · head(u).
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from eignet.arrays import Array, Indices
from sweeps.fitting import noise
from sweeps.fitting.curves import Curves, Flags, between
from sweeps.fitting.floors import fit_floor_laws, gram
from sweeps.fitting.noise import NoiseModel
from sweeps.fitting.shapes import anchor_points, shapes

GRADUAL_FLOOR_PRIOR = {1.0: 0.2, 2.0: 0.06}
"""The prior weight of a floor E that joins the power law as (E^p + law^p)^(1/p), for each p."""
HEAD_BEFORE_FLOOR_PRIOR = 0.1
LEAST_FLOOR_SHARE = 0.05
"""The least share of the last error^p that a floor makes up. A lower one would be a guess."""

SETTLING_PRIOR = 0.2
SETTLING_RATES = np.array([3.0, 6.0, 9.0, 13.0])
"""The residuals of a table that settles shrink like exp(−rate · u)."""


@dataclass(frozen=True)
class Candidates:
    """m candidates for each of c curves. Slopes are per unit of u."""

    trends: Array
    """(c, ·, k): the functions trend(u) that the candidates choose from."""
    heads: Array
    """(c, ·, k): the functions head(u) that they choose from."""
    trend: Indices
    """(m,): which of the `trends` each candidate has."""
    head: Indices
    """(m,): which of the `heads`."""
    has_head: Flags
    """(m,): whether the candidate has a head."""
    floor_power: Array
    """(m,): p for a gradual floor, infinity for a sharp one, and 0 for none."""
    settles: Flags
    """(m,): whether it is a line that the curve settles on."""
    knot: Indices
    """(c, m): the first point on a sharp floor, or the first past the head of a gradual one."""
    score: Array
    """(c, m): −2 log of likelihood times prior; infinite for a candidate that is ruled out."""
    slope: Array
    slope_variance: Array
    """(c, m): of the slope; 0 for the `shapes`, whose grid of bends shows the uncertainty."""
    amplitude: Array
    variance: Array
    """(c, m): of the mean curve about the candidate."""


def candidates(curves: Curves, floorless: Flags, latest_start: Indices) -> Candidates:
    """Fit and score every candidate for each curve.

    A `floorless` curve gets no floor, and no head ends after the point `latest_start` of its curve.
    """
    anchors = anchor_points(curves.u)
    models = noise.models(curves)
    groups = _shapes(curves, models, anchors, floorless, latest_start)
    if not floorless.all():
        groups += _gradual_floors(curves, models, anchors, floorless, latest_start)
    may_settle = (models[0].seed_variance[:, 0] < 2 * noise.ROUNDING) & (latest_start > 0)
    if may_settle.any():
        groups.append(_settling_lines(curves, may_settle, floorless))
    return _join(groups)


def _join(groups: list[Candidates]) -> Candidates:
    """One list of candidates. Neighbouring groups may share their trends and heads."""
    trends: list[Array] = []
    heads: list[Array] = []
    shifted = []
    for group in groups:
        if not heads or group.heads is not heads[-1]:
            trends.append(group.trends)
            heads.append(group.heads)
        trend = group.trend + sum(earlier.shape[1] for earlier in trends[:-1])
        head = group.head + sum(earlier.shape[1] for earlier in heads[:-1])
        shifted.append(replace(group, trend=trend, head=head))
    columns = {
        field.name: np.hstack([getattr(group, field.name) for group in shifted])
        for field in fields(Candidates)
        if field.name not in ("trends", "heads")
    }
    return Candidates(np.hstack(trends), np.hstack(heads), **columns)


def _shapes(
    curves: Curves,
    models: tuple[NoiseModel, ...],
    anchors: Indices,
    floorless: Flags,
    latest_start: Indices,
) -> list[Candidates]:
    """The line, with or without a head and a sharp floor, under each noise model."""
    family = shapes(anchors.shape[1])
    heads, floors = family.regressors(curves.u, anchors)
    sharpness = family.floors.sharpness[family.floor]
    head_knots = family.heads.knots[family.head]
    floor_start = anchors[:, np.ceil(family.floors.knots[family.floor]).astype(int)]
    ends_too_late = anchors[:, np.ceil(head_knots).astype(int)] > latest_start[:, None]
    head_reach = head_knots / (anchors.shape[1] - 1) + 1 / family.heads.sharpness[family.head]
    lateness = np.maximum(head_reach - 1 / 3, 0)
    groups = []
    for model in models:
        fit = noise.regress(model, floors, heads, family.floor, family.head)
        # A long, steep head looks like a floor, which is the likelier of the two.
        score = fit.score - 2 * family.log_prior + 40 * lateness * (fit.amplitude > 0)
        # And one that leaves next to no slope behind it is a floor by another name.
        is_floor = (head_knots >= 2) & (fit.amplitude > 7 * np.maximum(fit.slope, 0))
        score[(is_floor & ~floorless[:, None]) | ends_too_late] = np.inf
        # A sharp floor stops a falling curve, and more abruptly than the gradual ones do.
        ruled_out = floorless[:, None] | (fit.slope > sharpness / 2)
        ruled_out |= ~_stands_out(fit.slope * np.ptp(floors, axis=2)[:, family.floor], fit.variance)
        score[ruled_out & (family.floor > 0)] = np.inf
        groups.append(
            Candidates(
                trends=floors,
                heads=heads,
                trend=family.floor,
                head=family.head,
                has_head=family.head > 0,
                floor_power=np.where(family.floor > 0, np.inf, 0),
                settles=np.zeros(len(family.head), bool),
                knot=floor_start,
                score=score,
                slope=fit.slope,
                slope_variance=np.zeros_like(score),
                amplitude=fit.amplitude,
                variance=fit.variance,
            )
        )
    return groups


def _stands_out(fall: Array, variance: Array) -> Flags:
    """Whether a fall in log error is too large for noise. A flat curve has no floor."""
    return np.asarray(fall > np.maximum(7 * np.sqrt(variance), 0.01))


def _gradual_floors(
    curves: Curves,
    models: tuple[NoiseModel, ...],
    anchors: Indices,
    floorless: Flags,
    latest_start: Indices,
) -> list[Candidates]:
    """The laws of `floors`, from the first size or after a head, under each noise model."""
    k, count = curves.x.shape[1], anchors.shape[1]
    # After a head, five sizes must be left for the law's three parameters.
    head_ends = sorted({end for end in (1, 2, count // 3) if 0 < end <= count - 5})
    ends = np.tile([0, *head_ends], len(GRADUAL_FLOOR_PRIOR))
    powers = np.repeat(list(GRADUAL_FLOOR_PRIOR), 1 + len(head_ends))
    prior = np.array([GRADUAL_FLOOR_PRIOR[p] for p in powers])
    prior[ends > 0] *= HEAD_BEFORE_FLOOR_PRIOR
    start = anchors[:, ends]
    laws = fit_floor_laws(curves, powers, between(start, np.array(k - 1), k))
    # A head departs from the law by a line of its own, or by a constant if it is one size.
    in_head = (np.arange(k) < start[..., None]).astype(float)
    head_basis = np.stack([in_head, in_head * curves.u[:, None]], axis=2)
    slope = np.maximum(laws.slope, 1e-9)
    trends = -laws.values / slope[..., None]

    errors = laws.values + curves.log_factor[:, None]
    first, second = (np.take_along_axis(errors, start[..., None] + i, 2)[..., 0] for i in (0, 1))
    ruled_out = floorless[:, None] | (start > latest_start[:, None]) | (laws.slope <= 0)
    ruled_out |= laws.power_share[..., -1] > 1 - LEAST_FLOOR_SHARE
    # A law that falls a hundredfold from one size to the next meets its floor sharply, unless the
    # errors follow it so exactly as to show its form.
    residuals = curves.y[:, None] - laws.values
    is_exact = np.abs(residuals).max(axis=2) < 1e-6
    ruled_out |= (laws.slope / (k - 1) > np.log(100)) & ~is_exact
    # The level is fitted anyway, so the floor's own column would add nothing to these.
    law_columns = [laws.jacobian[:, :, 2], laws.power_share]
    columns = np.concatenate([np.stack(law_columns, 2), head_basis, residuals[:, :, None]], axis=2)
    groups = []
    for model in models:
        # One linear step from the least-squares law gives the best one under this noise model.
        white = model.whiten(columns.reshape(len(start), -1, k)).reshape(columns.shape)
        design, residual = white[:, :, :-1], white[:, :, -1, :, None]
        products = gram(design)
        inverse = np.linalg.inv(products)
        step = inverse @ (design @ residual)
        squares = ((residual - design.mT @ step) ** 2).sum(axis=(2, 3))
        score, variance = model.score(np.maximum(squares, noise.rounding_squares(curves)))
        amplitudes = step[:, :, 2:]
        for i in (2, 3):
            precision = 1 / (inverse[..., i, i] * variance) * (products[..., i, i] > 1e-12)
            score += noise.amplitude_penalty(curves, step[..., i, 0], precision)
        # The floor's height has a uniform prior, from the first error to a little under the last.
        information = products[..., 1, 1] - products[..., 0, 1] ** 2 / products[..., 0, 0]
        heights = np.ptp(curves.y, axis=1, keepdims=True) - np.log(LEAST_FLOOR_SHARE) / powers
        score += np.log1p(heights**2 / (2 * np.pi) * np.maximum(information, 0) / variance)
        # One size above the floor cannot tell an exponent.
        falls = _stands_out(first - errors[..., -1], variance)
        falls &= second - errors[..., -1] > np.maximum(2 * np.sqrt(variance), 0.005)
        groups.append(
            Candidates(
                trends=trends,
                heads=(amplitudes * head_basis).sum(axis=2),
                trend=np.arange(len(ends)),
                head=np.arange(len(ends)),
                has_head=ends > 0,
                floor_power=powers,
                settles=np.zeros(len(ends), bool),
                knot=start,
                score=np.where(falls & ~ruled_out, score - 2 * np.log(prior), np.inf),
                slope=slope,
                slope_variance=np.minimum(variance * inverse[..., 0, 0], slope**2),
                amplitude=np.ones_like(slope),
                variance=variance,
            )
        )
    return groups


def _settling_lines(curves: Curves, allowed: Flags, floorless: Flags) -> Candidates:
    """Lines whose residuals, of any sign, die away with size, as a deterministic table's do."""
    u, y = curves.u[:, None], curves.y[:, None]
    k, count = u.shape[2], len(SETTLING_RATES)
    precision = np.exp(2 * SETTLING_RATES[:, None] * (u - 1))
    total = precision.sum(axis=2, keepdims=True)
    du, dy = (v - (precision * v).sum(axis=2, keepdims=True) / total for v in (u, y))
    information = (precision * du**2).sum(axis=2)
    slope = -(precision * du * dy).sum(axis=2) / information
    residuals = dy + slope[..., None] * du
    squares = np.maximum((precision * residuals**2).sum(axis=2), noise.rounding_squares(curves))
    variance = squares / (k - 2)
    score = (k - 2) * (np.log(variance) + 1) - np.log(precision).sum(axis=2)
    score += np.log(total[..., 0] * information / (k * u.var(axis=2)))
    score -= 2 * np.log(SETTLING_PRIOR / count)
    # A curve that settles on a small part of its earlier slope has met a floor.
    earlier_slope = (y[..., 1] - y[..., -1]) / (1 - u[..., 1])
    is_floor = (slope < earlier_slope / 3) & ~floorless[:, None]
    return Candidates(
        trends=u,
        heads=residuals,
        trend=np.zeros(count, int),
        head=np.arange(count),
        has_head=np.ones(count, bool),
        floor_power=np.zeros(count),
        settles=np.ones(count, bool),
        knot=np.zeros(slope.shape, int),
        score=np.where(allowed[:, None] & ~is_floor, score, np.inf),
        slope=slope,
        slope_variance=variance / information,
        amplitude=np.ones_like(slope),
        variance=variance,
    )
