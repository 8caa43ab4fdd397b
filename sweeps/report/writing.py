"""Write a report: the page, the tables and the figures."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from urllib.parse import quote, unquote

import sweeps
from storage.places import Location
from sweeps.errors import InputError
from sweeps.report.charts.figure import draw, save
from sweeps.report.charts.kinds import KINDS
from sweeps.report.columns import COLUMNS, about, sheet
from sweeps.report.latex import to_latex
from sweeps.report.page import GENERATOR, drawable, render_page
from sweeps.report.records import experiments, exponent_records, rows
from sweeps.report.study import Curve, grouped, read_curves
from sweeps.report.tables import to_csv

ROWS_A_PAGE = 3
PRINTED = ("exponent", "95% interval", "law", "theory", "predicted", "window", "verdict")


def write_report(
    store: Location, directory: str | os.PathLike[str], *, pages: int | None = 3
) -> Path:
    """Write `index.html`, `exponents.csv`, `exponents.tex` and `figures/*.pdf`; give the first.

    An earlier report in `directory` is replaced, and nothing else there is touched. Each PDF
    stops after so many `pages`, unless that is None: they take most of the time.
    """
    tree = sweeps.fitted_tree(store)
    curves = read_curves(tree)
    groups = [(name, about(*both), rows(name, both[1])) for name, *both in experiments(tree)]
    folder = Path(directory)
    page = folder / "index.html"
    try:
        _clear(page)
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        figures = _write_figures(drawable(curves), folder / "figures", pages)
        files = {
            "exponents.csv": to_csv(exponent_records(tree)),
            "exponents.tex": to_latex(sheet(*group, PRINTED) for group in groups),
            "index.html": render_page(
                tree,
                PurePath(store).name,
                curves,
                [sheet(*group, COLUMNS) for group in groups],
                figures,
            ),
        }
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot write the report: {error.strerror}") from error
    return page


def _clear(page: Path) -> None:
    """Delete the figures of the last report, so that none outlives its data."""
    if not page.exists():
        return
    text = page.read_text(encoding="utf-8", errors="replace")
    if text and GENERATOR not in text:
        raise InputError(f"{page} is not an eignet report and would be lost; choose another folder")
    for link in re.findall(r'href="figures/([^"]+\.pdf)"', text):
        (page.parent / "figures" / PurePath(unquote(link)).name).unlink(missing_ok=True)


def _write_figures(
    curves: Sequence[Curve], folder: Path, pages: int | None
) -> dict[str, dict[str, str]]:
    """For each kind, the links to its PDFs by their captions."""
    by_experiment = grouped(curves, lambda curve: curve.row.experiment)
    links: dict[str, dict[str, str]] = {name: {} for name in KINDS}
    for name, kind in KINDS.items():
        parts = {f"{e}-{name}": group for e, group in by_experiment.items()}
        for stem, group in ({name: curves} if name in ("exponents", "methods") else parts).items():
            charts = kind.charts(group)
            step = ROWS_A_PAGE * kind.columns
            kept = charts[: pages and pages * step]
            if not kept:
                continue
            sheets = (kept[i : i + step] for i in range(0, len(kept), step))
            save((draw(part, kind.legend, kind.columns) for part in sheets), folder / f"{stem}.pdf")
            cut = f" ({len(kept)} of {len(charts)} panels: `eignet report` draws all)"
            links[name][f"{stem}.pdf" + cut * (len(kept) < len(charts))] = (
                f"figures/{quote(stem)}.pdf"
            )
    return links
