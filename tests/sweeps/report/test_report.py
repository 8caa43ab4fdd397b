"""The report's files and the notebook's figures, from real stores."""

import csv
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
import xarray as xr

from storage import Status
from storage.writer import writing
from sweeps.errors import InputError
from sweeps.report import (
    plot_curves,
    plot_exponents,
    plot_maps,
    plot_methods,
    plot_slopes,
    wording,
    write_report,
)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def table(folder):
    with (folder / "exponents.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def report(networks, tmp_path_factory):
    return write_report(networks, tmp_path_factory.mktemp("report"))


def test_the_page_has_every_section_and_needs_nothing_else(report):
    page = Page(report)
    sections = [attrs["id"] for tag, attrs in page.tags if tag in ("header", "section")]
    assert sections == [
        "summary", "table", "curves", "exponents", "maps", "methods", "failures", "provenance"
    ]  # fmt: skip
    assert not page.values("src")
    assert "http" not in report.read_text(encoding="utf-8").replace("http-equiv", "")
    for link in set(page.values("href")) - {"data:,"}:
        assert link[1:] in page.values("id") or (report.parent / link).is_file()


def test_the_tables_hold_the_stored_exponents(networks, report):
    stored = xr.open_zarr(networks, group="exponents/sampled").load()
    rows = [row for row in table(report.parent) if row["experiment"] == "sampled"]
    latex = (report.parent / "exponents.tex").read_text()
    assert len(rows) == 8
    for row in rows:
        curve = stored.sel({axis: float(row[axis]) for axis in ("q", "r", "gamma", "p", "a")})
        assert (float(row["exponent"]), row["verdict"]) == (curve.exponent, curve.verdict)
        assert f"{abs(float(curve.exponent)):.3f}" in latex
    assert [row["verdict"] for row in table(report.parent) if row["beta"] == "2.0"][-1] == (
        "inadmissible"
    )


def test_figures_are_pdfs_with_truetype_fonts(report):
    names = {path.name for path in (report.parent / "figures").iterdir()}
    assert {"sampled-curves.pdf", "sampled-maps.pdf", "exponents.pdf", "methods.pdf"} <= names
    content = (report.parent / "figures" / "sampled-slopes.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert b"/Type3" not in content


def test_users_names_stay_text(custom, labels, tmp_path):
    page = Page(write_report(custom, tmp_path))
    assert set(labels) <= set(page.texts)
    assert any("<b>too large</b> & [red]rough" in text for text in page.texts)
    assert [tag for tag, _ in page.tags if tag in ("img", "script")] == ["script"] * 2
    assert {row["label"] for row in table(tmp_path)} == {"'=1+1", *labels[1:]}
    assert r"{a\_b \& c}" in (tmp_path / "exponents.tex").read_text()


def test_a_report_replaces_its_own_files_and_no_others(custom, networks, tmp_path):
    write_report(custom, tmp_path)
    (tmp_path / "figures" / "my-curves.pdf").write_text("mine")
    write_report(networks, tmp_path)
    assert not list(tmp_path.glob("figures/own_model*"))
    assert (tmp_path / "figures" / "my-curves.pdf").read_text() == "mine"

    (tmp_path / "index.html").write_text("my home page")
    with pytest.raises(InputError, match="not an eignet report"):
        write_report(custom, tmp_path)
    assert (tmp_path / "index.html").read_text() == "my home page"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("finished", [0, 0.03, 0.4])
def test_a_half_finished_run_can_be_reported(networks, finished, tmp_path):
    store, rng = shutil.copytree(networks, tmp_path / "copy.zarr"), np.random.default_rng(0)
    with writing(store) as writer:
        groups = {name: writer.read(name) for name in writer.attrs["experiments"]}
        for group in groups.values():
            status = group.variables["status"].values
            status[rng.random(status.shape) >= finished] = Status.PENDING
        writer.commit(groups)
    write_report(store, tmp_path)
    assert all("pending" in row["left_out"] for row in table(tmp_path))


def test_a_plotted_curve_shows_the_stored_errors_and_fit(networks):
    where = {"q": 2, "r": 1, "gamma": 1}
    (panel,) = plot_curves(networks, "sampled", **where).axes
    errors = xr.open_zarr(networks, group="sampled").error.sel(where).squeeze().values
    fit = xr.open_zarr(networks, group="exponents/sampled").sel(where).squeeze().load()
    points = sorted(
        p
        for line in panel.lines
        if line.get_marker() == "o"
        for p in zip(*line.get_data(), strict=True)
    )
    assert [y for _, y in points] == pytest.approx(errors.prod(axis=1) ** (1 / 3))
    slopes = [
        -np.polyfit(*np.log(line.get_data()), 1)[0]
        for line in panel.lines
        if line.get_marker() != "o"
    ]
    assert slopes[1:] == pytest.approx([fit.theory.item(), fit.exponent.item()])
    assert (panel.get_xscale(), panel.get_yscale()) == ("log", "log")


def test_a_map_draws_the_boundary_between_the_regimes(networks):
    # Theorem 3.2 turns at γ = q/2 + β. For r = 1 that is 2.5 and 3.5; for q = r = 2 it is 4.5.
    first, second = (plot_maps(networks, "sampled", r=r).axes[0] for r in (1, 2))
    assert list(first.lines[0].get_xdata()) == [0.5] * 4
    assert list(second.lines[0].get_xdata()) == [0.5, 0.5, 1.5, 1.5]


def test_methods_on_one_target_share_their_panels(networks):
    panels = plot_methods(networks, gamma=1).axes
    assert [panel.get_xlabel() for panel in panels] == ["neurons", "seconds a cell"]
    names = [text.get_text() for text in panels[0].get_legend().get_texts()]
    assert names == ["monte-carlo", "quadrature"]


@pytest.mark.parametrize("plot", [plot_slopes, plot_exponents])
def test_a_notebook_can_show_a_figure(networks, plot):
    assert plot(networks, "gauss_rule")._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("axes", "message"),
    [({"q": 7}, "no curve has q = 7; there are 1, 2"), ({"gama": 1}, "no axis gama")],
)
def test_a_wrong_selection_is_named(networks, axes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plot_curves(networks, **axes)


def test_printed_intervals_are_rounded_outwards():
    assert wording.interval(0.1239, 0.1241) == "[0.123, 0.125]"
    assert wording.interval(0.5, 0.5) == "[0.500, 0.500]"
