"""The report as one HTML page that needs nothing else."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import xarray as xr

from sweeps.fitting.verdict import MARGIN, SHORTFALL, VERDICTS, is_unexplained
from sweeps.report import wording
from sweeps.report.charts.curves import error_chart, slope_chart
from sweeps.report.charts.kinds import KINDS
from sweeps.report.charts.svg import chart_svg, legend_svg
from sweeps.report.curve_data import Curve
from sweeps.report.facts import facts
from sweeps.report.morning import FIRST_FEW, morning_summary
from sweeps.report.progress import counts, failures, not_fitted
from sweeps.report.records import experiments
from sweeps.report.text_table import TextTable

GENERATOR = '<meta name="generator" content="eignet">'
MOST_CURVES = 2000
"""The curves that the page holds. The CSV and LaTeX tables have every curve."""


def _most_urgent_first(curves: Sequence[Curve]) -> list[Curve]:
    """The curves that are slower for no known cause, then the other slower ones, then the rest."""
    return sorted(
        curves,
        key=lambda c: (not is_unexplained(c.row.fit["cause"]), not c.row.fit["cause"]),
    )


def drawable(curves: Sequence[Curve]) -> list[Curve]:
    """The curves that the page has room for; those that contradict a theorem always."""
    kept = set(_most_urgent_first(curves)[:MOST_CURVES])
    return [curve for curve in curves if curve in kept]


def _filters(curves: Sequence[Curve]) -> dict[str, list[str]]:
    """The values to choose from, for each tag that has a choice."""
    values: dict[str, set[Any]] = {"experiment": set(), "verdict": set()}
    for curve in curves:
        for name, value in curve.row.identity.items():
            values.setdefault(name, set()).add(value)
    return {
        name: list(dict.fromkeys(map(wording.label, sorted(found, key=_numbers_before_text))))
        for name, found in values.items()
        if len(found) > 1
    }


def _numbers_before_text(value: Any) -> tuple[bool, Any]:
    return isinstance(value, str), value


def _given_window(exponents: xr.Dataset) -> str:
    if "window" not in exponents.attrs:
        return "automatic"
    # An open end is stored as the greatest float.
    return " to ".join("∞" if end > 1e300 else f"{end:g}" for end in exponents.attrs["window"])


def _provenance(tree: xr.DataTree) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "definition": json.dumps(json.loads(results.attrs["definition"]), ensure_ascii=False),
            "fingerprint": results.attrs["fingerprint"],
            "κ": f"{exponents.attrs['kappa']:g}",
            "window": _given_window(exponents),
        }
        for name, results, exponents in experiments(tree)
    }


def render_page(
    tree: xr.DataTree,
    title: str,
    curves: Sequence[Curve],
    tables: Sequence[TextTable],
    figures: Mapping[str, Mapping[str, str]],
) -> str:
    """Fill the template. `figures` holds the links to the PDFs of each kind."""
    shown = drawable(curves)
    numbers = {curve: i for i, curve in enumerate(shown)}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("sweeps.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        generator=GENERATOR,
        title=title,
        morning=morning_summary(tree),
        first_few=FIRST_FEW,
        most_curves=MOST_CURVES,
        total=len(curves),
        curves=shown,
        slower=[curve for curve in _most_urgent_first(shown) if curve.row.fit["cause"]],
        numbers=numbers,
        places={(c.row.experiment, c.row.index): i for c, i in numbers.items()},
        tags=[curve.row.tags for curve in shown],
        filters=_filters(shown),
        verdicts=VERDICTS,
        tally=Counter((c.row.experiment, c.row.fit["verdict"]) for c in curves),
        totals=Counter(c.row.fit["verdict"] for c in curves),
        advice=Counter(
            c.row.fit["advice"] for c in curves if c.row.fit["verdict"] == "inconclusive"
        ),
        tables=tables,
        progress=counts(tree),
        failures=failures(tree),
        not_fitted=not_fitted(tree),
        kinds=KINDS,
        figures=figures,
        provenance=_provenance(tree),
        versions=json.loads(tree.attrs["versions"]),
        spec=json.dumps(json.loads(tree.attrs["spec"]), indent=2, ensure_ascii=False),
        margin=MARGIN,
        shortfall=SHORTFALL,
        facts=facts,
        svg=lambda chart: chart_svg(chart, numbers),
        legend_svg=legend_svg,
        error_chart=error_chart,
        slope_chart=slope_chart,
        wording=wording,
        zip=zip,
    )
