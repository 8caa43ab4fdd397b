"""The morning's summary: what the last night did, and what is open now.

It is plain text, each line free of control characters. `morning_formats` and the page lay it out.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sweeps.report import wording
from sweeps.report.grouping import grouped
from sweeps.report.history import History, history_of
from sweeps.report.progress import counts
from sweeps.report.records import experiments, rows
from sweeps.report.standings import Standing, standings
from sweeps.spec.model import NightlyTable

if TYPE_CHECKING:
    import xarray as xr

FIRST_FEW = 5
"""How many items of a list are shown. The rest are counted."""


class Item(NamedTuple):
    """A line of a list."""

    text: str
    name: str = ""
    """Of the curve that it is about, if any."""
    curve: tuple[str, int] | None = None
    """That curve's experiment, and its row's index."""


class Topic(NamedTuple):
    """A sentence, and the list that it introduces, the most pressing item first."""

    lead: str
    items: Sequence[Item] = ()
    is_alarming: bool = False


class Morning(NamedTuple):
    """The summary."""

    title: str
    topics: list[Topic]


def morning_summary(tree: xr.DataTree) -> Morning | None:
    """The summary of a tree from `fitted_tree`, or None if it has had no night."""
    fitted = list(experiments(tree))
    histories = {name: history_of(tree, name, exponents) for name, _, exponents in fitted}
    if not any(histories.values()):
        return None
    began = max(history.times[-1] for history in histories.values() if history)
    nights = {name: one for name, one in histories.items() if one and one.times[-1] == began}
    curves = [
        curve
        for name, results, exponents in fitted
        for curve in standings(rows(name, results, exponents), histories[name])
    ]
    of_night = [curve for curve in curves if curve.row.experiment in nights]
    judged = [curve for curve in of_night if curve.night]
    withdrawn = sum(night.curves_last_night for night in nights.values()) - len(judged)
    topics = [
        _account(nights),
        _remarks(nights.values()),
        _absent([name for name in histories if name not in nights]),
        _later(withdrawn + sum(not curve.is_as_left for curve in of_night)),
        _new(judged),
        _changed(judged),
        _pending(tree),
        _open(curves),
        _without_theory(curves),
        _wide(curves, _width(tree)),
    ]
    time = np.datetime_as_string(began, "m").replace("T", " ")
    return Morning(f"The night of {time} UTC", [topic for topic in topics if topic])


def _account(nights: dict[str, History]) -> Topic:
    if not all(night.has_account for night in nights.values()):
        return Topic("Release 0.1.0 recorded its exponents, but not its work or why it ended.")
    accounts = {name: night.last_night for name, night in nights.items()}
    busy = [name for name in accounts if accounts[name]["night_cells"]]
    busy.sort(key=lambda name: -accounts[name]["night_seconds"])

    def work(names: list[str]) -> str:
        cells, seconds = (
            sum(accounts[name][x] for name in names) for x in ("night_cells", "night_seconds")
        )
        return f"{wording.count(int(cells), 'cell')} in {wording.duration(seconds)}"

    first = next(iter(accounts.values()))
    done = f"Computed {work(busy)} of the workers' time" if busy else "Computed no cell"
    budget = wording.duration(first["night_budget"])
    items = [Item(wording.label(f"{name}: {work([name])}")) for name in busy]
    lead = f"{done}, with a budget of {budget}. {wording.label(first['night_ending'])}"
    return Topic(lead.strip(), items if len(nights) > 1 else ())


def _remarks(nights: Iterable[History]) -> Topic | None:
    lines = [line for night in nights for line in night.last_night["night_remarks"].split("\n")]
    items = [Item(wording.label(line)) for line in lines if line.strip()]
    return Topic("Alarms and remarks:", items, is_alarming=True) if items else None


def _absent(names: list[str]) -> Topic | None:
    shown = ", ".join(map(wording.label, names[:FIRST_FEW]))
    rest = f" and {len(names) - FIRST_FEW:,} more" if names[FIRST_FEW:] else ""
    return Topic(f"Not part of that night: {shown}{rest}.") if names else None


def _later(count: int) -> Topic | None:
    lead = f"Since that night, {wording.count(count, 'curve has', 'curves have')} changed."
    return Topic(f"{lead} What is open is given as it stands now.") if count else None


def _new(curves: list[Standing]) -> Topic | None:
    new = [curve.night["verdict"] for curve in curves if not curve.night["verdict_before"]]
    return Topic(f"{wording.count(len(new), 'new curve')}: {_tally(new)}.") if new else None


def _changed(curves: list[Standing]) -> Topic | None:
    if not (older := [curve for curve in curves if curve.night["verdict_before"]]):
        return None
    changed = [curve for curve in older if curve.night["verdict_before"] != curve.night["verdict"]]
    if not changed:
        return Topic("No verdict changed.")
    # Bad news first: a contradiction, and then an answer that was taken back.
    changed.sort(
        key=lambda c: (c.night["verdict"] != "slower", c.night["verdict_before"] == "inconclusive")
    )
    items = []
    for curve in changed:
        night, now = curve.night, curve.row.fit["verdict"]
        text = f"{night['verdict_before']} → {night['verdict']}"
        if night["exponent"] is not None:
            text += f", {_exponent(night)}"
        if night["exponent"] is not None and night["theory"] is not None:
            text += f" against {wording.number(night['theory'])}"
        items.append(_item(curve, text if now == night["verdict"] else f"{text}; it is now {now}"))
    tally = _tally(f"to {curve.night['verdict']}" for curve in changed)
    return Topic(f"{wording.count(len(changed), 'verdict')} changed: {tally}.", items)


def _pending(tree: xr.DataTree) -> Topic | None:
    count = sum(by_status["pending"] for by_status in counts(tree).values())
    are = wording.count(count, "entry is", "entries are")
    return Topic(f"{are} still to be computed.") if count else None


def _open(curves: list[Standing]) -> Topic:
    still = [c for c in _inconclusive(curves) if c.row.fit["theory"] is not None]
    if not still:
        return Topic("No verdict is open.")
    still.sort(key=lambda c: math.inf if c.seconds_to_settle is None else c.seconds_to_settle)
    items = []
    for curve in still:
        text = (curve.is_as_left and curve.night["to_settle"]) or wording.explanation(curve.row.fit)
        if curve.seconds_to_settle is not None:
            text += f" ({_about(curve.seconds_to_settle)})"
        items.append(_item(curve, text))
    lead = f"{wording.count(len(still), 'verdict is', 'verdicts are')} open."
    if priced := [curve for curve in still if curve.seconds_to_settle is not None]:
        which = "it" if len(still) == 1 else "them"
        which = which if len(priced) == len(still) else f"{len(priced):,} of them"
        lead += f" Settling {which} should take {_about(_seconds(priced))} of the workers' time."
    return Topic(lead, items)


def _seconds(priced: list[Standing]) -> float:
    """A cell serves all the measures of its curve, so only the dearest of those counts."""

    def without_measures(curve: Standing) -> tuple[Any, ...]:
        row = curve.row
        return row.experiment, *(x for axis, x in row.axes.items() if axis not in row.measures)

    groups = grouped(priced, without_measures).values()
    return sum(max(curve.seconds_to_settle or 0 for curve in group) for group in groups)


def _without_theory(curves: list[Standing]) -> Topic | None:
    count = sum(curve.row.fit["theory"] is None for curve in _inconclusive(curves))
    have = wording.count(count, "curve has", "curves have")
    return Topic(f"{have} no theory line, and so no verdict to settle.") if count else None


def _wide(curves: list[Standing], width: float) -> Topic | None:
    def span(curve: Standing) -> float:
        low, high = curve.row.fit["low"], curve.row.fit["high"]
        return 0.0 if None in (low, high) else float(high - low)

    items = []
    for curve in sorted((c for c in curves if span(c) > width), key=span, reverse=True):
        needs_sizes = (curve.row.fit["misfit_share"] or 0) * span(curve) > width
        remark = "; seeds alone cannot narrow it enough" if needs_sizes else ""
        items.append(_item(curve, _exponent(curve.row.fit) + remark))
    are = wording.count(len(items), "interval is", "intervals are")
    return Topic(f"{are} wider than the spec's width of {width:g}.", items) if items else None


def _width(tree: xr.DataTree) -> float:
    table = json.loads(tree.attrs["spec"]).get("nightly", {})
    return float(table.get("width", NightlyTable().width))


def _item(curve: Standing, text: str) -> Item:
    return Item(wording.label(text), curve.name, (curve.row.experiment, curve.row.index))


def _inconclusive(curves: list[Standing]) -> list[Standing]:
    return [curve for curve in curves if curve.row.fit["verdict"] == "inconclusive"]


def _exponent(fit: wording.Record) -> str:
    return f"{wording.number(fit['exponent'])} {wording.interval(fit['low'], fit['high'])}".strip()


def _about(seconds: float) -> str:
    return "under 1 s" if seconds < 1 else f"about {wording.duration(seconds)}"


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in Counter(words).most_common())
