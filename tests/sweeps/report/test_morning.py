"""The morning's summary and the figure of the history, from real nights."""

import shutil
import zipfile

import numpy as np
import pytest
import xarray as xr
from markdown_it import MarkdownIt

from storage import Status
from sweeps import InputError, fitted_tree
from sweeps.report import plot_history, write_report
from sweeps.report.charts.history import history_charts
from sweeps.report.curve_data import read_curves
from sweeps.report.morning import morning_summary
from sweeps.report.morning_formats import as_markdown, as_text
from tests.conftest import Project
from tests.places import ROOT
from tests.sweeps.report.test_report import Page

AWKWARD = "<img src=x> *a* _b_ `c` [d](e) [red]&amp; \\ http://f.example \x1b[2J\n# g"
PRINTED = AWKWARD.replace("\x1b", " ").replace("\n", " ")
MODEL = f"""
import math

def run(M, kind, rng):
    if kind == "broken" and M == 16:
        raise ValueError({AWKWARD!r})
    return math.exp((4 if kind == "noisy" else 0.001) * rng.standard_normal()) / M

def unclaimed(M, kind):
    return 1 / M
"""
SPEC = """
[grid]
kind = {kinds}
M = {{ from = 16, to = 512, factor = 2 }}
[nightly]
width = 0.5
[experiments.toy]
family = "custom"
cell = "model.py:run"
theory = {theory}
grid = {{ seed = {{ count = 8 }} }}
"""
OTHER = '[experiments.other]\nfamily = "custom"\ncell = "model.py:unclaimed"'


def configure(project, kinds=("quiet",), theory=1, more=""):
    listed = "[" + ", ".join(f'"{kind}"' for kind in kinds) + "]"
    project.write("toy.toml", SPEC.format(kinds=listed, theory=theory) + more)


def text_of(tree):
    return as_text(morning_summary(tree))


def with_history(tree, change):
    """A copy of a tree in which `change` has rewritten toy's history."""
    datasets = tree.to_dict()
    datasets["/history/toy"] = change(datasets["/history/toy"].copy(deep=True))
    return xr.DataTree.from_dict(datasets)


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """A project and its tree after each of two nights. The second has a false claim."""
    project, trees = Project(tmp_path_factory.mktemp("nights")), []
    project.write("model.py", MODEL)
    for theory in (1, 2):
        configure(project, ("broken", "quiet"), theory, OTHER)
        project.night()
        trees.append(fitted_tree(project.store))
    return project, *trees


@pytest.fixture(scope="module")
def many_open(custom):
    """Ten curves in awkward names, which a night took from consistent to inconclusive."""
    datasets = fitted_tree(custom).to_dict()
    fits = datasets["/exponents/own_model"]
    fits["verdict"].values[:], fits["theory"].values[:] = "inconclusive", 1
    night = fits[["exponent", "low", "high", "theory", "seeds", "verdict"]].expand_dims(run=[0])
    dims, shape = night.verdict.dims, night.verdict.shape
    datasets["/history/own_model"] = night.assign(
        verdict_before=(dims, np.full(shape, "consistent", object)),
        to_settle=(dims, np.full(shape, "64 seeds", object)),
        seconds_to_settle=(dims, np.reshape([np.nan, *range(900, 0, -100)], shape)),
        night_budget=("run", [3600.0]),
        night_cells=("run", [1234]),
        night_seconds=("run", [5400.0]),
        night_ending=("run", np.array(["The end."], object)),
        night_remarks=("run", np.array([AWKWARD], object)),
    ).assign_coords(time=("run", np.array(["2027-03-01T02:00"], "datetime64[s]")))
    return xr.DataTree.from_dict(datasets)


def test_a_store_without_nights_has_no_summary_and_no_history(custom):
    tree = fitted_tree(custom)
    assert morning_summary(tree) is None
    with pytest.raises(InputError, match="no night has fitted"):
        plot_history(tree)


def test_on_the_first_night_curves_are_new_and_one_without_theory_is_not_open(nights):
    text = text_of(nights[1])
    assert "- toy: 96 cells in" in text
    assert "- other: 12 cells in" in text
    assert "Nothing is left to settle." in text
    assert "8 cells of toy failed" in text
    assert "4 new curves: 2 consistent, 2 inconclusive." in text
    assert "No verdict is open.\n  2 curves have no theory line" in text
    assert not [words for words in ("changed", "wider", "Not part", "still to") if words in text]


def test_the_second_night_gives_what_changed_and_its_alarms(nights):
    text = text_of(nights[2])
    assert "2 verdicts changed: 2 to slower." in text
    assert "toy at kind = quiet: consistent → slower, 1.000 [" in text
    assert "toy kind=quiet has turned slower" in text
    assert not [words for words in ("new curve", "Since that night") if words in text]


def test_a_later_run_is_told_apart_from_the_night(nights, tmp_path):
    project = Project(tmp_path)
    shutil.copytree(nights[0].folder, tmp_path, dirs_exist_ok=True)
    newer = OTHER.replace("other", "newer") + "\ngrid = { M = [3, 5, 7] }"  # So it is no new name.
    configure(project, ("noisy", "quiet"), 1, newer)
    project.run()
    tree = fitted_tree(project.store)
    text = text_of(tree)
    assert "Not part of that night: newer." in text
    assert (
        "Since that night, 3 curves have changed" in text
    )  # One each: withdrawn, new and refitted.
    assert "1 verdict changed: 1 to slower." in text
    assert "against 2.000; it is now consistent" in text
    assert "1 verdict is open.\n    - toy at kind = noisy: " in text
    noisy = tree["exponents/toy"].sel(kind="noisy")
    assert noisy.high - noisy.low > 0.5
    assert "1 interval is wider than the spec's width of 0.5.\n    - toy at kind = noisy" in text


def test_what_was_settled_after_the_night_is_not_open(nights):
    def left_open(history):
        history["verdict"].values[:], history["to_settle"].values[:] = "inconclusive", "64 seeds"
        return history

    text = text_of(with_history(nights[1], left_open))
    assert ("No verdict is open." in text, "64 seeds" in text) == (True, False)


def test_pending_entries_are_counted(nights):
    tree = nights[1].copy(deep=True)
    tree["other"].status.values[:] = Status.PENDING
    assert "12 entries are still to be computed." in text_of(tree)


def test_an_experiment_that_missed_the_last_night_adds_nothing_to_its_account(nights):
    earlier = with_history(
        nights[2], lambda x: x.assign_coords(time=x.time - np.timedelta64(1, "D"))
    )
    text = text_of(earlier)
    assert "Computed no cell" in text
    assert "Not part of that night: toy.\n  No verdict changed." in text
    assert "slower" not in text


def test_a_history_of_the_first_release_gives_its_changes(nights):
    kept = ["exponent", "low", "high", "seeds", "verdict"]
    tree = with_history(nights[2], lambda history: history[kept])
    text = text_of(tree)
    assert "Release 0.1.0 recorded its exponents" in text
    assert "toy at kind = quiet: consistent → slower" in text
    assert "Since that night" not in text
    assert len(plot_history(tree, "toy").axes) == 2


def test_a_store_of_the_first_release_has_a_summary(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/stores/format-1/toy.zarr.zip") as archive:
        archive.extractall(tmp_path)
    text = text_of(fitted_tree(tmp_path))
    assert text.startswith("The night of 2027-01-02 08:41 UTC\n  Release 0.1.0 recorded")
    assert "Since that night" not in text


def test_long_lists_give_the_first_few_and_a_count(many_open):
    text = text_of(many_open)
    assert text.startswith(
        "The night of 2027-03-01 02:00 UTC\n"
        "  Computed 1,234 cells in 1.5 h of the workers' time, with a budget of 1 h. The end.\n"
    )
    assert "10 verdicts changed: 10 to inconclusive." in text
    lead = "10 verdicts are open. Settling 9 of them should take about 1.2 h of the workers' time."
    lines = text.partition(lead)[2].splitlines()[1:7]
    assert lines[0].endswith("64 seeds (about 1.7 min)")
    assert lines[5] == "    - and 5 more"


def test_the_measures_of_a_curve_share_its_cost(many_open):
    tree = many_open.copy(deep=True)
    tree["own_model"].attrs["measures"] = ["rate"]
    dearest = tree["history/own_model"].seconds_to_settle.max("rate").sum().item()
    assert f"should take about {dearest / 60:.0f} min" in text_of(tree)


def test_users_text_stays_text(many_open, labels, tmp_path):
    morning = morning_summary(many_open)
    text, (first, second) = as_text(morning), PRINTED.split(" # ")
    assert f"- {first}\n    - # {second}" in text
    assert text.replace("\n", "").isprintable()

    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(as_markdown(morning))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    lines = [line.strip().removeprefix("- ") for line in text.splitlines()]
    assert [child.content for child in inline if child.content] == lines

    page = Page(write_report(many_open, tmp_path, pages=0, title="<i>Mine</i>"))
    assert {"<i>Mine</i>", first} <= set(page.texts)
    assert all(f"own_model at label = {x}, rate = 1" in page.texts for x in labels)
    assert not page.values("src")


def test_the_report_opens_with_the_summary_and_plots_the_history(nights, tmp_path):
    page = Page(write_report(nights[0].store, tmp_path, pages=1))
    assert page.values("id")[:2] == ["summary", "morning"]
    assert "2 verdicts changed: 2 to slower." in page.texts
    assert "history" in page.values("id")
    assert "figures/toy-history.pdf" in page.values("href")
    assert (tmp_path / "figures/toy-history.pdf").read_bytes().startswith(b"%PDF")


def test_the_figure_has_each_nights_interval_verdict_and_theory(nights):
    def over_a_year(history):
        return history.isel(run=[0] * 100 + [1] * 265).assign_coords(run=range(365))

    chart = history_charts(read_curves(with_history(nights[2], over_a_year)))[1]
    stored = nights[2]["history/toy"].sel(kind="quiet")
    theory, _, interval, consistent, _, slower = chart.marks
    assert chart.title == "kind = quiet"
    assert (theory.x[1:3].tolist(), theory.y.tolist()) == ([100.5] * 2, [1, 1, 2, 2])
    assert (consistent.text, consistent.x.tolist()) == ("consistent", [1, 100])
    assert (slower.text, slower.x.tolist()) == ("slower", [101, 365])
    assert slower.y.tolist() == [stored.exponent[1].item()] * 2
    assert interval.y[:2].tolist() == [stored.low[0].item(), stored.high[0].item()]


@pytest.mark.full
def test_a_failed_night_ends_with_its_summary_and_tells_prefect(served, on_the_server):
    served.configure(more="theory = 0.75\n[nightly]\nwidth = 1")
    one_screen = "sh", "-c", 'exec "$0" "$@" 2>&1'
    for status in (1, 0):
        night = served.command("nightly", "toy.toml", under=one_screen)
        morning = morning_summary(fitted_tree(served.store))
        assert (night.returncode, night.stdout.count(morning.title)) == (status, 1)
        assert night.stdout.endswith(f"{as_text(morning)}\n")
    records = on_the_server()
    assert "\\n  Alarms and remarks:\\n    - toy alpha=0.5 has turned slower" in records
    assert "\\n\\nNo verdict changed" in records
    assert "The night of" not in served.command("run", "toy.toml").stdout
