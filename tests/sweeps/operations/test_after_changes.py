"""Where drops, merges and harmless changes meet."""

import pytest

from storage.store import Store
from sweeps import InputError, drop_entries, fitted_tree, merge_stores
from sweeps.errors import StaleError
from tests.conftest import GRID, MODEL, Project

full = pytest.mark.full

CACHED = """
import os

def run(M):
    if not os.path.exists("cache"):
        with open("cache", "w") as file:
            file.write(os.environ.get("CACHED", "1"))
    return float(open("cache").read()) / M
"""


def delete_cache_and_extend(project, monkeypatch, next_contents):
    project.write("model.py", CACHED)
    project.configure("M = [1, 2, 4]")
    project.run()
    (project.folder / "cache").unlink()
    monkeypatch.setenv("CACHED", next_contents)
    project.configure("M = [1, 2, 4, 8]")


def test_a_deleted_cache_must_come_out_the_same(project, monkeypatch):
    delete_cache_and_extend(project, monkeypatch, "5")
    with pytest.raises(StaleError, match="made cache again with other contents"):
        project.run()
    assert project.done() == 3


@full
def test_a_cache_with_other_bytes_and_the_same_results_can_be_kept(project, monkeypatch):
    delete_cache_and_extend(project, monkeypatch, "1.0")
    with pytest.raises(StaleError):
        project.run()
    assert project.run(keep=True).computed == 1


@full
@pytest.mark.parametrize("second", ["1", "5"])
def test_a_merge_knows_one_outside_file_by_two_paths(project, second):
    (data := project.folder.parent / "data.txt").write_text("1")
    (deeper := project.folder.parent / "deeper/copy").mkdir(parents=True)
    other = Project(deeper)
    for one, sizes, text in ((project, [1, 2], "1"), (other, [4, 8], second)):
        data.write_text(text)
        one.write("model.py", f"def run(M): return float(open({str(data)!r}).read()) / M")
        one.configure(f"M = {sizes}")
        one.run()
    if second == "1":
        merge_stores(project.store, other.store)
        assert (project.run().computed, project.done()) == (0, 4)
    else:
        with pytest.raises(InputError, match=r"another \.\./data\.txt"):
            merge_stores(project.store, other.store)


@full
def test_a_history_is_archived_even_if_all_its_entries_were_dropped(project):
    project.configure(more="[nightly]\nwidth = 9")
    project.night()
    drop_entries(project.store, "toy", {"alpha": [0.5, 1]})
    project.write("model.py", MODEL.replace("0.1", "0.2"))
    project.run()
    assert "archive/toy/2/history" in Store(project.store)


@full
def test_a_merged_experiment_can_be_renamed_and_leaves_no_empty_group(project):
    project.run(store=project.folder / "other.zarr")
    merge_stores(project.store, project.folder / "other.zarr")
    drop_entries(project.store, "toy", {"alpha": 1})
    project.spec.write_text(project.spec.read_text().replace(".toy", ".new"))
    assert project.run().computed == 12
    assert fitted_tree(project.store).attrs["experiments"] == ["new"]
    assert not [path for path in Store(project.store).nodes if "toy" in path]
    assert not list(project.store.rglob("toy"))


@full
def test_an_old_name_can_go_to_a_new_experiment(project):
    project.run()
    project.write("better.py", MODEL.replace("0.1", "0.01"))
    text = project.spec.read_text().replace(".toy", ".baseline")
    project.write("toy.toml", f'{text}[experiments.toy]\nfamily = "custom"\ncell = "better.py:run"')
    before = project.results().error
    assert project.run().computed == 24
    assert project.results("baseline").error.equals(before)
    assert (project.results().error < before).all()


@full
def test_an_undone_edit_brings_merged_curves_back_but_none_that_left_the_spec(project):
    project.configure(GRID.replace("[0.5, 1]", "3"))
    project.run(store=project.folder / "other.zarr")
    project.configure()
    project.run()
    merge_stores(project.store, project.folder / "other.zarr")
    project.configure(GRID.replace("[0.5, 1]", "1"))
    project.write("model.py", MODEL.replace("0.1", "0.2"))
    project.run(recompute=True)
    project.write("model.py", MODEL)
    assert project.run().computed == 0
    assert project.results("exponents/toy").alpha.values.tolist() == [1, 3]


@full
def test_a_faulty_file_can_be_corrected_once_its_cells_are_dropped(project):
    project.write("model.py", "def run(M, n): return float(open(f'{n}.txt').read()) / M")
    project.configure("M = [1, 2]\nn = [1, 2]")
    for n in (1, 2):
        project.write(f"{n}.txt", "9")
    project.run()
    project.write("2.txt", "2")
    with pytest.raises(StaleError):
        project.run(keep=True)
    drop_entries(project.store, "toy", {"n": 2})
    assert project.run(keep=True).computed == 2
    assert project.results().error.sel(M=1).values.tolist() == [9, 2]
