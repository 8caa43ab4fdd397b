"""Write a report: the page, the tables and the figures."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from urllib.parse import quote, unquote

import xarray as xr

from storage.places import Location
from sweeps.errors import InputError
from sweeps.reduction import fitted_tree
from sweeps.report.charts.kinds import KINDS
from sweeps.report.charts.layout import Sheet
from sweeps.report.charts.pdf import write_pdf
from sweeps.report.columns import BRIEF_COLUMNS, COLUMNS
from sweeps.report.curve_data import Curve, read_curves
from sweeps.report.grouping import grouped
from sweeps.report.latex import to_latex
from sweeps.report.page import GENERATOR, drawable, render_page
from sweeps.report.records import exponent_records
from sweeps.report.tables import to_csv
from sweeps.report.text_table import experiment_tables

ROWS_A_PAGE = 3
"""Rows of panels on one page of a PDF."""


def write_report(
    store: Location | xr.DataTree,
    directory: str | os.PathLike[str],
    *,
    pages: int | None = 3,
    title: str | None = None,
) -> Path:
    """Write `index.html`, `exponents.csv`, `exponents.tex` and `figures/*.pdf`; give the first.

    An earlier report in `directory` is replaced, and nothing else there is touched. Each PDF
    stops after so many `pages`, unless that is None.

    `store` may also be a tree such as `fitted_tree` gives. The page's `title` is by default the
    store's name.
    """
    if isinstance(store, xr.DataTree):
        tree, name = store, "Results"
    else:
        tree, name = fitted_tree(store), PurePath(store).name
    title = title or tree.attrs.get("archive", name)
    curves = read_curves(tree)
    folder = Path(directory)
    page = folder / "index.html"
    try:
        _clear(page)
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        figures = _write_figures(drawable(curves), folder / "figures", pages)
        files = {
            "exponents.csv": to_csv(exponent_records(tree)),
            "exponents.tex": to_latex(experiment_tables(tree, BRIEF_COLUMNS)),
            "index.html": render_page(
                tree, title, curves, experiment_tables(tree, COLUMNS), figures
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
        files = {name: curves}
        if kind.file_per_experiment:
            files = {f"{experiment}-{name}": group for experiment, group in by_experiment.items()}
        for stem, group in files.items():
            charts = kind.charts(group)
            per_page = ROWS_A_PAGE * kind.columns
            kept = charts if pages is None else charts[: pages * per_page]
            if not kept:
                continue
            parts = (kept[i : i + per_page] for i in range(0, len(kept), per_page))
            sheets = (Sheet(part, kind.legend, kind.columns) for part in parts)
            write_pdf(sheets, folder / f"{stem}.pdf")
            caption = f"{stem}.pdf"
            if len(kept) < len(charts):
                caption += f" ({len(kept)} of {len(charts)} panels: `eignet report` draws all)"
            links[name][caption] = f"figures/{quote(stem)}.pdf"
    return links
