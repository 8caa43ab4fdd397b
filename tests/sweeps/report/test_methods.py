"""Which curves the comparison of methods overlays, and reports of networks not yet computed."""

import json

import numpy as np
import pytest
import xarray as xr

from storage import Status
from sweeps.errors import InputError
from sweeps.fitting import reduce_results
from sweeps.report import exponent_records, plot_methods, write_report

M = 2 ** np.arange(4, 10)
OUTPUTS = ("neurons", "bandwidth", "total_variation", "expected_error")


def networks(method, options=None, axes=None, **problem):
    """Results as a sweep stores them, for a method with these options and axes of its own."""
    options, axes = options or {}, axes or {}
    cell = {"q": [1, 2], **axes, "M": M, "seed": [0, 1]}
    results = xr.Dataset(coords=cell | {"p": [2.0], "a": [0.0]})
    ones = xr.DataArray(np.ones([len(labels) for labels in cell.values()]), cell)
    error = ones * results.M ** (-1 / results.q) * np.exp(0.01 * results.seed)
    for axis in axes:
        error = error * 2 * results[axis] ** 0.25
    error = error.expand_dims(p=results.p, a=results.a).transpose(*results.coords)
    results["error"] = error
    results["status"] = xr.full_like(error, Status.DONE, "uint8")
    results["reason"] = xr.full_like(error, "", object)
    results["seconds"] = ones * results.M * 1e-4 * len(method)
    results = results.assign(dict.fromkeys(OUTPUTS, ones * np.nan))
    results["neurons"] = ones * results.M
    definition = {"family": "relu", "method": method, "target": "rough"} | problem | options
    return results.assign_attrs(
        family="relu",
        method=method,
        size="M",
        measures=["p", "a"],
        method_options=list(options),
        method_axes=list(axes),
        definition=json.dumps(definition),
        fingerprint="0",
    )


def written_earlier(results):
    del results.attrs["method_options"], results.attrs["method_axes"]
    return results


def fitted(**experiments):
    """The tree that `sweeps.fitted_tree` would give."""
    root = xr.Dataset(attrs={"experiments": list(experiments), "versions": "{}", "spec": "{}"})
    theory = xr.Dataset({"theory": 0.5})
    fits = {f"exponents/{name}": reduce_results(r, theory) for name, r in experiments.items()}
    return xr.DataTree.from_dict({"/": root, **experiments, **fits})


def legends(figure):
    """Of the panels by neurons."""
    return [[text.get_text() for text in p.get_legend().get_texts()] for p in figure.axes[::2]]


def ridge(*penalties):
    return networks("ridge.py:Ridge", {"solver": "qr"}, {"penalty": list(penalties)})


@pytest.fixture
def report(monkeypatch, tmp_path):
    """Writes the report of a tree, and gives its page."""

    def write(tree):
        monkeypatch.setattr("sweeps.report.writing.fitted_tree", lambda store: tree)
        return write_report("s.zarr", tmp_path, pages=1).read_text(encoding="utf-8")

    return write


def test_each_label_of_a_methods_own_axis_is_a_line():
    tree = fitted(own=ridge(0.01, 1.0), ours=networks("greedy"))
    figure = plot_methods(tree)
    names = ["ridge.py:Ridge, penalty = 0.01", "ridge.py:Ridge, penalty = 1", "greedy"]
    assert legends(figure) == [names, names]
    panel = figure.axes[0]
    assert panel.get_title() == "q = 1, p = 2, a = 0"
    lines = [line for line in panel.lines if line.get_marker() != "o"]
    errors = tree["own"].error.sel(q=1, penalty=0.01).prod("seed").squeeze() ** 0.5
    assert lines[0].get_ydata() == pytest.approx(errors.values)
    assert len({line.get_color() for line in lines}) == 3


def test_choosing_a_label_keeps_the_other_methods():
    tree = fitted(own=ridge(0.01, 1.0), ours=networks("greedy"))
    assert legends(plot_methods(tree, q=1, penalty=1)) == [
        ["ridge.py:Ridge, penalty = 1", "greedy"]
    ]


def test_experiments_with_one_method_are_told_apart_by_name():
    tree = fitted(
        qr=ridge(1.0), svd=networks("ridge.py:Ridge", {"solver": "svd"}, {"penalty": [1]})
    )
    assert legends(plot_methods(tree, q=1)) == [["qr, penalty = 1", "svd, penalty = 1"]]


def test_many_lines_are_shared_out_beside_the_other_method():
    figure = plot_methods(fitted(own=ridge(*range(1, 9)), ours=networks("greedy")), q=1)
    lines = [f"ridge.py:Ridge, penalty = {n}" for n in range(1, 9)]
    assert legends(figure) == [["greedy", *lines[:4]], ["greedy", *lines[4:]]]
    assert all(len({line.get_color() for line in panel.lines}) == 5 for panel in figure.axes)


def test_a_group_that_does_not_list_its_options_has_the_built_in_ones():
    old = written_earlier(networks("least-squares", {"centers": "quasi-uniform"}))
    names = ["least-squares", "ridge.py:Ridge, penalty = 1"]
    assert legends(plot_methods(fitted(old=old, own=ridge(1.0)), q=1)) == [names]


@pytest.mark.parametrize("problem", [{"target": "smooth"}, {"centers": "of the problem"}])
def test_different_problems_are_not_overlaid(problem):
    with pytest.raises(InputError, match="no two experiments"):
        plot_methods(fitted(own=ridge(0.01, 1.0), ours=networks("greedy", **problem)))


def test_a_list_of_one_name_may_come_back_from_netcdf_as_text():
    own = ridge(1.0).assign_attrs(method_options="solver", method_axes="penalty")
    assert len(legends(plot_methods(fitted(own=own, ours=networks("greedy"))))) == 2


def test_the_names_of_users_classes_stay_text(report, tmp_path):
    method, family = "_<b>$x$;\x1b.py:Ridge", "a;<i>.py:Net"
    own = networks(method, axes={"penalty": [1.0]}).assign_attrs(family=family)
    tree = fitted(own=own, ours=networks("greedy"))
    assert legends(plot_methods(tree, q=1)) == [["_<b>$x$; .py:Ridge, penalty = 1", "greedy"]]
    page = report(tree)
    assert '<td class="wrap">a;&lt;i&gt;.py:Net, _&lt;b&gt;$x$; .py:Ridge\n' in page
    assert "_&lt;b&gt;$x$; .py:Ridge, penalty = 1" in page
    assert r"\_" in (tmp_path / "exponents.tex").read_text()


@pytest.mark.filterwarnings("error")
def test_networks_are_reported_before_any_cell_is_computed(report):
    waiting = ridge(0.01, 1.0)
    waiting.status[:] = Status.PENDING
    for name in ("error", "seconds", *OUTPUTS):
        waiting[name] = waiting[name] * np.nan
    tree = fitted(own=waiting)
    assert {(r["exponent"], r["left_out"], r["advice"]) for r in exponent_records(tree)} == {
        (None, "12 pending", "finishing the run")
    }
    assert "48 pending" in report(tree)
    assert "48 pending" in report(fitted(own=waiting, ours=networks("greedy")))
