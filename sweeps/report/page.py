"""The report as one HTML page that needs nothing else."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import xarray as xr

from sweeps.fitting.verdict import MARGIN, SHORTFALL, UNEXPLAINED, VERDICTS
from sweeps.report import wording
from sweeps.report.charts.curves import error_chart, slope_chart
from sweeps.report.charts.kinds import KINDS
from sweeps.report.charts.svg import chart_svg, key_svg
from sweeps.report.columns import Sheet
from sweeps.report.progress import counts, not_fitted, problems
from sweeps.report.records import experiments
from sweeps.report.study import Curve

GENERATOR = '<meta name="generator" content="eignet">'
MOST_CURVES = 2000
"""On the page. The CSV and LaTeX tables have every curve."""


def _most_urgent_first(curves: Sequence[Curve]) -> list[Curve]:
    """Those that are slower for no known cause, then the other slower ones."""
    return sorted(
        curves,
        key=lambda c: (not c.row.fit["cause"].startswith(UNEXPLAINED), not c.row.fit["cause"]),
    )


def drawable(curves: Sequence[Curve]) -> list[Curve]:
    """The curves that the page has room for; those that contradict a theorem always."""
    kept = set(_most_urgent_first(curves)[:MOST_CURVES])
    return [curve for curve in curves if curve in kept]


def _facts(curve: Curve) -> dict[str, str]:
    fit = curve.row.fit
    expected = [
        fit["expected_exponent"] is not None
        and f"slope {wording.number(fit['expected_exponent'])} on this window",
        fit["limit"] is not None and f"tends to {wording.number(fit['limit'])}",
        fit["onset"] and f"in L², from size {wording.size(fit['onset'])}",
    ]
    theorem = [
        fit["theorem"],
        fit["regime"],
        fit["theory"] is not None and f"exponent {wording.number(fit['theory'])}",
        fit["theory_kappa"] and f"κ = {fit['theory_kappa']:.3g}",
    ]
    with_log = (
        wording.number(fit["exponent_with_log"]),
        wording.interval(fit["low_with_log"], fit["high_with_log"]),
    )
    predicted = wording.number(fit["predicted"])
    facts = {
        "Verdict": [fit["reason"], fit["advice"] and f"{fit['advice']} would help"],
        "Cause": [fit["cause"]],
        "Law": [wording.law(fit)],
        "Window": [wording.window(fit), fit["model"] and fit["window_reason"]],
        "Seeds": [fit["assumption"] or (fit["seeds"] and str(fit["seeds"]))],
        "Left out": [fit["left_out"]],
        "Theorem" if fit["theorem"] else "Claim": theorem,
        "Predicted": [fit["predicted"] is not None and f"slope {predicted} on this window"],
        "With its κ": [fit["theory_kappa"] and " ".join(with_log).strip()],
        "Expected": expected,
        "Note": [
            fit["caveat"] not in fit["reason"] and fit["caveat"],
            fit["beyond_theorem"],
            fit["no_guarantee"] not in fit["cause"] and fit["no_guarantee"],
            fit["note"],
        ],
    }
    return {name: text for name, parts in facts.items() if (text := "; ".join(filter(None, parts)))}


def _filters(curves: Sequence[Curve]) -> dict[str, list[str]]:
    """The values to choose from, for each tag that has a choice."""
    values: dict[str, set[Any]] = {"experiment": set(), "verdict": set()}
    for curve in curves:
        for name, value in curve.row.identity.items():
            values.setdefault(name, set()).add(value)
    return {
        name: list(dict.fromkeys(map(wording.label, sorted(found, key=_natural))))
        for name, found in values.items()
        if len(found) > 1
    }


def _natural(value: Any) -> tuple[bool, Any]:
    return isinstance(value, str), value


def _provenance(tree: xr.DataTree) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "definition": json.dumps(json.loads(results.attrs["definition"]), ensure_ascii=False),
            "fingerprint": results.attrs["fingerprint"],
            "κ": f"{exponents.attrs['kappa']:g}",
            "window": " to ".join(
                "∞" if end > 1e300 else f"{end:g}" for end in exponents.attrs.get("window", ())
            )
            or "automatic",
        }
        for name, results, exponents in experiments(tree)
    }


def render_page(
    tree: xr.DataTree,
    title: str,
    curves: Sequence[Curve],
    sheets: Sequence[Sheet],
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
        sheets=sheets,
        progress=counts(tree),
        problems=problems(tree),
        not_fitted=not_fitted(tree),
        kinds=KINDS,
        figures=figures,
        provenance=_provenance(tree),
        versions=json.loads(tree.attrs["versions"]),
        spec=json.dumps(json.loads(tree.attrs["spec"]), indent=2, ensure_ascii=False),
        margin=MARGIN,
        shortfall=SHORTFALL,
        facts=_facts,
        svg=lambda chart: chart_svg(chart, numbers),
        key_svg=key_svg,
        error_chart=error_chart,
        slope_chart=slope_chart,
        wording=wording,
        zip=zip,
    )
