"""Stores computed apart and merged equal one computed whole."""

import json
import shutil

import numpy as np
import pytest
import xarray as xr

from storage import Status, StoreError, open_results
from storage.writer import writing
from sweeps import InputError, export_network, fitted_tree, merge_stores, verify_store
from sweeps.errors import StaleError
from sweeps.operations.merging import agreement
from sweeps.report import exponent_records, write_report
from tests.conftest import GRID, MODEL, Project
from tests.sweeping import compute_and_fit, under_way
from tests.sweeps.operations.stores import (
    annotate,
    assert_same,
    computed,
    contents,
    networks,
    released,
)

CELL = """
import eignet

def run(M, alpha, scheme, rng):
    if M == 4 and scheme == "b":
        raise eignet.InadmissibleError("too small")
    return {"error": M**-alpha * (1 + 0.1 * rng.random()), f"steps_{scheme}": M}

def claim(alpha):
    return alpha
"""
CLAIM = 'theory = "model.py:claim"'
OTHER = '[experiments.other]\nfamily = "custom"\ncell = "model.py:run"'


def grid(**labels):
    whole = {"alpha": [0.5, 1], "scheme": ["a", "b"], "M": [4, 16, 22.5, 64], "seed": [0, 1, 2]}
    return "\n".join(f"{dim} = {json.dumps(x)}" for dim, x in (whole | labels).items())


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("made"))
    project.write("model.py", CELL)
    computed(project, "whole", grid(), CLAIM)
    computed(project, "theirs", grid(seed=[1, 2]), CLAIM)
    computed(project, "ours", grid(seed=[0, 1]), CLAIM)
    return project.folder


@pytest.fixture
def stores(project, made):
    """Two that share one seed, and the whole. The project's spec is that of the first."""
    shutil.copytree(made, project.folder, dirs_exist_ok=True)
    return [project.folder / f"{name}.zarr" for name in ("ours", "theirs", "whole")]


def change(store, **variables):
    """Set some variables of the last entry of the shared seed."""
    with writing(store) as writer:
        group = writer.read("toy")
        for name, value in variables.items():
            values = group.variables[name].values
            values[-1, -1, -1, 0] = value(values[-1, -1, -1, 0]) if callable(value) else value
        writer.commit({"toy": group})


def refused(store, *others, match):
    before = contents(store)
    with pytest.raises(InputError, match=match):
        merge_stores(store, *others)
    assert contents(store) == before


def test_what_is_merged_joins_the_fitted_grid_and_stays_there(project, stores):
    ours, theirs, whole = stores
    untouched = contents(theirs)
    merged = merge_stores(ours, theirs)
    assert (merged.added, merged.notes, contents(theirs)) == ({"toy": 16}, [], untouched)
    assert_same(ours, whole)
    before = contents(ours)
    assert merge_stores(ours, theirs, ours, whole).added == {}
    assert contents(ours) == before
    assert project.run(store=ours).computed == 0
    assert_same(ours, whole)


def test_a_new_store_elsewhere_verifies(project, stores, tmp_path):
    ours, theirs, whole = stores
    new = tmp_path / "far" / "all.zarr"
    with pytest.raises(StoreError, match=r"typo\.zarr: there is no store here"):
        merge_stores(new, ours, project.folder / "typo.zarr")
    assert not new.parent.exists()
    assert merge_stores(new, theirs, ours).added == {"toy": 48}
    assert_same(new, whole)
    findings = verify_store(new)
    assert (findings.problems, findings.rebuilt) == ([], 3)


def test_rounding_is_no_disagreement_and_our_figure_stays(stores):
    ours, theirs, whole = stores
    change(theirs, error=lambda error: error * (1 + 1e-5))
    merge_stores(ours, theirs)
    assert_same(ours, whole)


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"error": lambda error: error * (1 + 1e-4)}, r"0\.01\d+"),
        ({"status": Status.INADMISSIBLE}, "inadmissible"),
        ({"status": Status.UNRESOLVED, "unresolved_error": 1}, "unresolved"),
    ],
)
def test_an_entry_that_disagrees_is_named(stores, variables, said):
    ours, theirs, whole = stores
    change(theirs, **variables)
    entry = rf"the entry at alpha=1 scheme=b M=64 seed=1 is {said} against 0\.01\d+;"
    refused(ours, whole, theirs, match=entry)


@pytest.mark.parametrize(
    ("attrs", "said"),
    [
        ({"definition": {"family": "custom", "cell": "a.py:f", "size": "M"}}, 'cell is "a.py:f"'),
        ({"inputs": {"model.py": "0"}}, "computed from another model.py"),
        ({"numerics": {"sums": 2}}, r"numerics \(sums\)"),
        ({"former_defaults": {"alpha": 1}}, 'are {"alpha": 1} against none'),
    ],
)
def test_another_experiment_is_refused(stores, attrs, said):
    ours, theirs, _ = stores
    annotate(ours, numerics={"sums": 1})
    annotate(theirs, **attrs)
    refused(ours, theirs, match=said)


def test_the_records_of_both_are_kept(project, stores):
    ours, theirs, _ = stores
    inputs = json.loads(project.results(store=ours).attrs["inputs"]) | {"seed2.npy": "0"}
    annotate(ours, kept_changes=[{"n": 1}, {"n": 2}], former_defaults={})
    annotate(theirs, kept_changes=[{"n": 2}, {"n": 3}], inputs=inputs)
    (note,) = merge_stores(ours, theirs).notes
    assert "lacks seed2.npy" in note
    attrs = project.results(store=ours).attrs
    assert json.loads(attrs["kept_changes"]) == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert json.loads(attrs["inputs"]) == inputs


def test_the_limit_counts_the_union(stores, monkeypatch):
    monkeypatch.setattr(agreement, "MOST_ENTRIES", 47)
    refused(*stores[:2], match="union of their axes has 2 × 2 × 4 × 3 = 48 entries, past")
    monkeypatch.setattr(agreement, "MOST_ENTRIES", 48)
    assert merge_stores(*stores[:2]).added == {"toy": 16}


@pytest.mark.full
@pytest.mark.parametrize(
    "parts",
    [
        [{"M": [4, 64]}, {"M": [16, 22.5]}],  # Whole numbers, and floats.
        [{"scheme": ["b"]}, {"scheme": ["a"]}],  # Each has an output of its own.
        [{"alpha": [1], "scheme": ["a"]}, {"alpha": [0.5]}, {"alpha": [1], "scheme": ["b"]}],
    ],
)
def test_cells_split_in_any_way(project, stores, parts):
    split = [computed(project, at, grid(**part), CLAIM) for at, part in enumerate(parts)]
    merge_stores(*reversed(split))
    assert_same(split[-1], stores[2])
    assert project.run(store=split[-1]).computed == 0
    assert_same(split[-1], stores[2])


@pytest.fixture(scope="module")
def whole_networks(tmp_path_factory):
    return networks(Project(tmp_path_factory.mktemp("networks")), "whole", ("toy", "second"))


@pytest.mark.full
@pytest.mark.parametrize(
    "parts",
    [
        [{"seed": [0, 2]}, {"seed": [1, 2]}],
        [{"M": [16, 24, 32, 48]}, {"M": [64, 96, 128, 256]}],
        [{"M": [24, 64, 256]}, {"M": [16, 32, 48, 96, 128]}],
        [{"r": 1, "gamma": 1}, {"r": 2}, {"r": 1, "gamma": 2}],
        [{"p": "inf"}, {"p": 2}, {"p": 2, "a": 0}],
        [{"experiments": ["toy"]}, {"experiments": ["second"]}],
    ],
)
def test_networks_split_in_any_way(project, whole_networks, parts):
    names = ("toy", "second")
    split = [networks(project, at, **{"experiments": names} | x) for at, x in enumerate(parts)]
    merged = split.pop()
    for other in split:  # One by one, so that some are fitted with a corner of the grid empty.
        assert merge_stores(merged, other).notes == []
        shutil.rmtree(other)
    assert_same(merged, whole_networks, names)
    assert project.run(store=merged).computed == 0
    assert_same(merged, whole_networks, names)
    assert verify_store(merged).problems == []
    cell = {"r": 1, "gamma": 1, "M": 24, "seed": 0}
    np.testing.assert_array_equal(
        *(export_network(store, "toy", cell)["weights"] for store in (merged, whole_networks))
    )


@pytest.mark.full
def test_real_differences_are_refused(project):
    ours = computed(project, "ours", GRID)
    project.write("model.py", MODEL.replace("M**-alpha", "1 / M"))
    refused(ours, computed(project, "edited", GRID), match="another model.py")
    texts = GRID.replace("[0.5, 1]", '["a"]')
    refused(ours, computed(project, "texts", texts), match="alpha holds texts against numbers")
    project.write("model.py", "def run(M, **more):\n    return 1 / M")
    one, other = computed(project, "one", "M = 2"), computed(project, "two", "M = 2\nc = 1")
    refused(one, other, match="its axes are c, M.* against M")
    twin = computed(project, "twin", "M = 2", OTHER.replace("other", "Other"))
    refused(computed(project, "one", "M = 2", OTHER), twin, match="Other differs only in case")
    project.write("model.py", 'def run(M):\n    return {"error": 1, "nN"[M % 2]: 1}')
    odd, even = computed(project, "odd", "M = 1"), computed(project, "even", "M = 2")
    refused(odd, even, match="the outputs N and n differ only in case")


@pytest.mark.full
def test_what_either_had_withdrawn_stays_out(project):
    def seeds(name, labels, more=""):
        return computed(project, name, GRID.replace("{ count = 3 }", str(labels)), more)

    seeds("theirs", [0, 1, 2, 3], OTHER)
    theirs = seeds("theirs", [1, 3])
    seeds("ours", [0, 1])
    ours = seeds("ours", [0])
    notes = "\n".join(merge_stores(ours, theirs).notes)
    for said in ("toy: seed=1,2 is not fitted", "toy: seed=0 stays", "other: it is not fitted"):
        assert said in notes
    project.run(store=ours)
    assert project.results(store=ours).error.count() == 32
    assert exponent_records(fitted_tree(ours)) == exponent_records(fitted_tree(seeds("w", [0, 3])))

    seeds("opposite", [1, 3, 4])
    merge_stores(project.store, theirs, seeds("opposite", [0]))  # Each withdrew the other's.
    assert fitted_tree(project.store).attrs["experiments"] == []
    project.run()
    assert fitted_tree(project.store)["toy"].seed.values.tolist() == [0]


@pytest.mark.full
def test_our_fit_and_our_claim_hold(project):
    ours = computed(project, "ours", GRID.replace("0.5, 1", "1"), "theory = 1")
    theirs = computed(project, "theirs", GRID, "theory = 3\n[fit]\nkappa = 1")
    fit, claim = merge_stores(ours, theirs).notes
    assert ("another [fit]" in fit, "another theory" in claim) == (True, True)
    exponents = project.results("exponents/toy", ours)
    np.testing.assert_array_equal(exponents.theory, [np.nan, 1])
    assert exponents.attrs["kappa"] == 0
    assert write_report(ours, project.folder / "report", pages=0).exists()


@pytest.mark.full
def test_an_edited_claim_is_another_claim(project, stores):
    project.write("model.py", MODEL)
    claim = 'theory = "claims.py:claim"'
    project.write("claims.py", "def claim(alpha):\n    return alpha")
    ours = computed(project, "a", GRID.replace("0.5, 1", "1"), claim)
    project.write("claims.py", "def claim(alpha):\n    return 3 * alpha")
    assert "another theory" in merge_stores(ours, computed(project, "b", GRID, claim)).notes[0]
    np.testing.assert_array_equal(project.results("exponents/toy", ours).theory, [np.nan, 1])


@pytest.mark.full
def test_a_store_is_merged_while_a_run_writes_it(project):
    project.write("model.py", f"import time\n{MODEL}".replace("return", "time.sleep(0.2); return"))
    new, added, notes = project.folder / "new.zarr", [], []
    with under_way(project.spec, workers=1):
        while sum(added) < 24:
            merged = merge_stores(new, project.store)
            added += merged.added.values()
            notes += merged.notes
            assert not added or not (open_results(new)["toy"].status == Status.PENDING).any()
    assert (len(added) > 1, "pending or failed" in notes[0]) == (True, True)
    project.run()
    assert_same(new, project.store)


@pytest.mark.full
def test_released_results_do_not_escape_their_check(project):
    old, spec = released(project, "old", "format-1/seeded"), project.folder / "seeded.toml"
    merge_stores(project.store, old)
    with pytest.raises(StaleError, match="for draws, its cells shared"):
        compute_and_fit(spec, project.store)

    spec.write_text(spec.read_text().replace("[0, 1]", "[2]"))
    fresh = compute_and_fit(spec, project.folder / "fresh.zarr").store
    refused(fresh, old, match=r"old\.zarr: only release 0\.1\.0 has run draws")
    refused(old, fresh, match=r"old\.zarr: only release 0\.1\.0 has run draws")


@pytest.mark.full
def test_a_released_store_merges_once_it_is_checked(project):
    project.run(store=(old := released(project, "old")))
    ours = computed(project, "ours", GRID.replace("0.5, 1", "2"))
    assert merge_stores(ours, old).added["toy"] == 64


@pytest.mark.full
def test_released_networks_need_no_check_and_keep_what_they_gain(project):
    old = released(project, "old", "numerics-1/l2")
    smooth = {"family": "relu", "method": "stratified", "target": "smooth"}

    def run(store, sizes, name="relu-smooth", table=smooth, **more):
        grid = {"q": 2, "r": 1, "M": sizes, "seed": [0, 1], **more}
        return compute_and_fit({"grid": grid, "experiments": {name: table}}, project.folder / store)

    rough = run("rough.zarr", [8], "relu-rough", {"family": "relu"}, gamma=0.5).store
    refused(old, rough, match=r"another version of eignet's numerics \(rough\)")
    merge_stores(old, run("more.zarr", [512, 1024]).store)
    assert run(old, [64, 128, 256, 512]).computed == 0
    whole = run("whole.zarr", [64, 128, 256, 512, 1024]).store
    exponents = (fitted_tree(store)["exponents/relu-smooth"] for store in (old, whole))
    xr.testing.assert_allclose(*(one.to_dataset()[["exponent", "predicted"]] for one in exponents))
