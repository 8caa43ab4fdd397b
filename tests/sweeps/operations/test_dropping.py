"""Dropping entries, and looking at archives."""

import numpy as np
import pytest
import xarray as xr

from storage import Status, StoreError, StoreLockedError, open_results
from storage.writer import writing
from sweeps import (
    InputError,
    drop_entries,
    export_network,
    fitted_tree,
    merge_stores,
    reduce_store,
    verify_store,
)
from sweeps.report import exponent_records, write_report
from tests.conftest import GRID, MODEL
from tests.sweeps.operations.stores import (
    assert_same,
    computed,
    contents,
    copied,
    networks,
    released,
)


def test_dropped_entries_are_archived_and_computed_again(project):
    project.run()
    before, old = copied(project.store, "before"), project.results()
    dropped = drop_entries(project.store, "toy", {"seeds": "0,2", "alpha": 1})
    assert (dropped.entries, dropped.archive) == (8, f"{project.store}/archive/toy/1")

    archive = fitted_tree(dropped.archive)
    xr.testing.assert_equal(archive["toy"].to_dataset(), old.sel(alpha=[1], seed=[0, 2]))
    assert archive["toy"].attrs["dropped"] == "alpha=1 seed=0,2"
    assert archive["exponents/toy"].seeds.item() == 2
    now = project.results()
    assert (now.status == Status.PENDING).sum() == now.seconds.isnull().sum() == 8
    assert project.results("exponents/toy").seeds.values.tolist() == [3, 1]
    assert drop_entries(project.store, "toy", {"seed": 0, "alpha": 1}).archive is None

    undone = copied(project.store, "undone")
    assert merge_stores(undone, dropped.archive).added == {"toy": 8}
    assert_same(undone, before)
    assert project.run().computed == 8
    assert_same(project.store, before)


def test_after_dropping_an_experiment_another_definition_runs(project):
    project.run()
    records = exponent_records(fitted_tree(project.store))
    archive = drop_entries(project.store, "toy").archive
    assert exponent_records(fitted_tree(project.store)) == []
    project.write("model.py", MODEL.replace("-alpha", "(-2 * alpha)"))
    assert project.run().computed == 24
    assert exponent_records(fitted_tree(archive)) == records
    assert exponent_records(fitted_tree(project.store)) != records


def test_a_mistake_changes_nothing(project):
    store = released(project, "toy", "format-2/toy")
    before = contents(store)
    with pytest.raises(InputError, match=r"no experiment tyo; did you mean toy\?"):
        drop_entries(store, "tyo")
    with pytest.raises(InputError, match="toy has no M=5; choose from 4, 16, 64, 256"):
        drop_entries(store, "toy", {"seed": 0, "M": [4, 5]})
    with writing(store), pytest.raises(StoreLockedError):
        drop_entries(store, "toy")
    with pytest.raises(StoreError, match="there is no store here"):
        drop_entries(project.folder / "typo.zarr", "toy")
    assert contents(store) == before
    assert not (project.folder / "typo.zarr").exists()


def test_the_archive_of_a_released_store_is_read_and_never_written(project):
    store = released(project, "toy")
    archive, before = store / "archive/toy/1", contents(store)
    xr.testing.assert_identical(
        open_results(f"{archive}/")["toy"].error, open_results(store)["archive/toy/1/results"].error
    )
    assert {record["experiment"] for record in exponent_records(fitted_tree(archive))} == {"toy"}
    for change in (
        reduce_store,
        lambda x: drop_entries(x, "toy"),
        lambda x: merge_stores(x, store),
    ):
        with pytest.raises(StoreError, match="is an archive, which never changes"):
            change(archive)
    for wrong in ("archive", "archive/toy", "archive/toy/2", "archive/toy/1/results"):
        with pytest.raises(StoreError, match=r"choose from toy/1$"):
            fitted_tree(store / wrong)
    assert contents(store) == before


def test_a_store_may_lie_in_a_folder_called_archive(project):
    store = released(project, "archive/2026/1")
    moved = store.rename(store.with_suffix(""))
    assert set(fitted_tree(moved).attrs["experiments"]) == {"toy", "relu"}


@pytest.mark.full
def test_entries_of_a_released_store_are_computed_again(project):
    store = released(project, "toy")
    old = project.results()
    assert drop_entries(store, "toy", {"M": 4}).entries == 16
    assert (project.results().status.sel(M=4) == Status.PENDING).all()
    project.configure(GRID.replace("count = 3", "count = 8"))
    assert project.run().computed == 16
    xr.testing.assert_allclose(project.results().error, old.error)


@pytest.mark.full
def test_what_no_spec_lists_does_not_become_pending(project):
    more = computed(project, "more", GRID.replace("count = 3", "count = 5"))
    merge_stores(computed(project, "toy", GRID), more)
    assert drop_entries(project.store, "toy", {"M": 4}).entries == 10
    status = project.results().status.sel(M=4)
    assert (status == xr.where(status.seed < 3, Status.PENDING, Status.UNREQUESTED)).all()
    assert project.run().computed == 6
    assert verify_store(project.store).problems == []


@pytest.mark.full
def test_failed_and_skipped_cells_are_dropped_too(project):
    project.write(
        "model.py",
        """
        import eignet

        def run(M, alpha, seed):
            if M == 4:
                raise eignet.InadmissibleError("too small")
            return 1 / (M - 16)
        """,
    )
    counts = project.run().counts
    assert (counts["failed"], counts["inadmissible"]) == (6, 6)
    assert drop_entries(project.store, "toy", {"M": [4, 16]}).entries == 12
    assert (project.results().reason == "").all()
    assert project.run().computed == 12


@pytest.mark.full
def test_an_archive_is_fitted_as_it_stood(project):
    computed(project, "toy", GRID)
    store = computed(project, "toy", GRID.replace("{ count = 3 }", "[0, 1]"))
    records = exponent_records(fitted_tree(store))
    assert (
        fitted_tree(drop_entries(copied(store, "a"), "toy", {"seed": 2}).archive)["toy"].seed == 2
    )
    project.write("model.py", f"{MODEL}\nEDITED = True")
    project.configure(GRID.replace("256", "512"))
    project.run(recompute=True)
    archive = fitted_tree(store / "archive/toy/1")
    assert (exponent_records(archive), archive.attrs["not_fitted"]) == (records, 8)
    assert "512" not in archive.attrs["spec"]


@pytest.mark.full
def test_a_networks_outputs_stay_while_one_of_its_measures_does(project):
    store = networks(project, "toy", gamma=2, seed=0)
    before, old = copied(store, "before"), project.results()
    archive = drop_entries(store, "toy", {"p": "inf"}).archive
    now = project.results()
    xr.testing.assert_identical(now[["neurons", "seconds"]], old[["neurons", "seconds"]])
    assert ((now.status == Status.INADMISSIBLE) == (old.status == Status.INADMISSIBLE)).all()
    xr.testing.assert_equal(
        fitted_tree(archive)["exponents/toy"].to_dataset(),
        project.results("exponents/toy", before).sel(p=[np.inf]),
    )
    assert export_network(archive, "toy", {"r": 2, "M": 16})["weights"].size
    drop_entries(store, "toy", {"p": 2, "m": 32})
    assert (project.results().neurons.isnull() == (old.M == 32)).all()
    project.run()
    assert_same(store, before)
    xr.open_datatree(store, engine="zarr").load()


@pytest.mark.full
def test_a_size_is_dropped_from_the_middle_of_a_chain(project):
    store = networks(project, "toy", ["nested"], r=1, gamma=2, M=[2, 4, 8], seed=0, p=2, a=0)
    before = copied(store, "before")
    assert drop_entries(store, "nested", {"M": 4}).entries == 1
    project.run()
    assert_same(store, before, ["nested"])


@pytest.mark.full
def test_the_commands(project):
    project.run()
    said = project.command("drop", "toy.zarr", "toy", "seed=0", "seed=1", "m=2.56e2").stdout
    assert said.startswith("Moved 4 entries of toy to toy.zarr/archive/toy/1.")
    shown = project.command("show", "toy.zarr").stdout
    assert ["toy", "20", "4", "0", "0", "0"] in [line.split() for line in shown.splitlines()]
    assert "Archives: toy/1 (dropped: M=256 seed=0,1). To see one: eignet show toy.zarr/" in shown
    assert project.command("drop", "toy.zarr", "toy").returncode == 0
    assert "toy/2 (dropped: all)" in project.command("show", "toy.zarr").stdout
    assert write_report(project.store, project.folder / "empty").exists()

    shown = project.command("show", "toy.zarr/archive/toy/2").stdout
    assert shown.startswith("Archive toy/2 of toy.zarr: these are not its present results.")
    as_csv = project.command("show", "toy.zarr/archive/toy/2", "--format", "csv")
    assert (len(as_csv.stdout.splitlines()), "Archive toy/2" in as_csv.stderr) == (3, True)
    assert project.command("report", "toy.zarr/archive/toy/2", "-o", "old").returncode == 0
    assert "<h1>Archive toy/2 of toy.zarr" in (project.folder / "old/index.html").read_text()
    assert (project.folder / "old/exponents.csv").read_text() == as_csv.stdout

    merged = project.command("merge", "toy.zarr", *(f"toy.zarr/archive/toy/{n}" for n in (1, 2)))
    assert merged.stdout.startswith("Added 24 entries to toy.")
    refused = project.command("drop", "toy.zarr", "toy", "alfa=1")
    message = "eignet: toy.zarr: toy has no axis alfa; did you mean alpha?\n"
    assert (refused.returncode, refused.stderr) == (2, message)
