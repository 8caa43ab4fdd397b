"""Results outlive each harmless change with no option, and never its harmful twin."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from storage import open_results
from storage.store import Store
from storage.writer import writing
from sweeps import export_network, fitted_tree, plan_sweep, verify_store
from sweeps.archives import DROPPED
from sweeps.errors import StaleError
from tests.conftest import GRID, MODEL

full = pytest.mark.full

KEYWORDS = """
import random

def run(M, alpha, rng, scale=2.0, steps=3, kind="a", fine=False, tol=None):
    assert (type(scale), type(steps), type(fine)) == (float, int, bool)
    error = scale * steps * M**-alpha * (1 + 0.1 * rng.random() + 0.1 * random.random())
    return {"error": error, "scale": scale}
"""


def spec(project, grid=GRID, **cells):
    """Custom experiments, each given by its cell and any further lines."""
    tables = (f'[experiments.{name}]\nfamily = "custom"\ncell = {x}' for name, x in cells.items())
    project.write("toy.toml", "\n".join([f"[grid]\n{grid}", *tables]))


RUN, OTHER = '"model.py:run"', '"other.py:run"'


def rename(project, old, new):
    (project.folder / new).parent.mkdir(parents=True, exist_ok=True)
    (project.folder / old).rename(project.folder / new)


def move(project, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    project.folder = project.folder.rename(target)
    project.spec, project.store = target / "toy.toml", target / "toy.zarr"


def computes(project, count, **options):
    """A run computes so many cells, as the plan says, and they all verify."""
    plans = plan_sweep(project.spec, options.get("store"), pilot=0)
    assert ([x.changes for x in plans], sum(x.to_do for x in plans)) == ([[]] * len(plans), count)
    summary = project.run(**options)
    assert (summary.computed, summary.counts["failed"]) == (count, 0)
    assert verify_store(summary.store, cells=1000).problems == []


def is_refused(project, because):
    before = (project.store / "zarr.json").read_bytes()
    with pytest.raises(StaleError, match=because):
        project.run()
    assert (project.store / "zarr.json").read_bytes() == before


@full
def test_all_that_an_experiment_has_follows_its_new_name(project, caplog):
    project.run()
    project.write("model.py", MODEL.replace("0.1", "0.2"))
    project.configure(GRID, "theory = 0.5\n[nightly]\nwidth = 1")
    project.run(recompute=True)
    project.night()
    before = open_results(project.store)
    spec(project, GRID.replace("0.5, ", ""), Toy=f"{RUN}\ntheory = 0.5\n[nightly]\nwidth = 1")
    with caplog.at_level(logging.INFO, "sweeps"):
        computes(project, 0)
    assert caplog.messages == ["Toy: it was called toy."]
    after = open_results(project.store)
    assert after.attrs["experiments"] == ["Toy"]
    assert not [path for path in Store(project.store).paths() if "toy" in path]
    for path in ("{}", "{}/theory", "history/{}", "archive/{}/1/results", "archive/{}/1/exponents"):
        xr.testing.assert_equal(after[path.format("Toy")].ds, before[path.format("toy")].ds)
    assert fitted_tree(project.store)["exponents/Toy"].alpha.values.tolist() == [1]
    project.night()
    assert project.results("history/Toy").sizes["run"] == 2


@full
def test_names_may_be_swapped_and_each_of_several_candidates_finds_its_own(project):
    project.write("other.py", MODEL.replace("0.1", "0.2"))
    narrow = f"{RUN}\ngrid = {{ alpha = 1 }}"
    spec(project, a=RUN, b=OTHER, c=narrow)
    project.run()
    before = open_results(project.store)
    spec(project, a=OTHER, b=RUN, c=narrow)
    with pytest.raises(StaleError, match="for a, cell was"):
        project.run(only=["a"])
    computes(project, 0)
    spec(project, x=narrow, y=RUN, z=OTHER)
    computes(project, 0)
    for old, new in zip("abc", "yzx", strict=True):
        xr.testing.assert_equal(project.results(new), before[old].to_dataset())


@full
def test_a_copy_and_an_edited_namesake_inherit_nothing(project):
    project.run()
    spec(project, twin=RUN, toy=RUN)
    assert project.run(only=["twin"]).computed == 24
    project.write("other.py", MODEL.replace("0.1", "0.2"))
    spec(project, toy=OTHER, twin=RUN)
    is_refused(project, "for toy, cell was")

    spec(project, edited=OTHER)
    with pytest.raises(StaleError, match="cannot be kept: for edited"):
        project.run(keep=True)
    computes(project, 24)
    assert open_results(project.store).attrs["experiments"] == ["edited", "twin", "toy"]

    project.write("other.py", MODEL.replace("0.1", "0.3"))
    spec(project, again=OTHER)
    is_refused(project, "for again, it takes the place of edited and other.py was edited")
    assert project.run(recompute=True).computed == 24
    assert project.results("edited").error.count() == 24
    project.write("other.py", MODEL.replace("0.1", "0.3") + "X = 1")
    spec(project, last=OTHER)
    assert project.run(keep=True).computed == 0


@full
def test_a_new_name_a_new_file_and_a_new_axis_at_once(project):
    project.write("model.py", KEYWORDS)
    project.run()
    rename(project, "model.py", "src/study.py")
    spec(project, f"{GRID}\nsteps = [3, 4]", new='"src/study.py:run"')
    computes(project, 24)


BESIDE = "from pathlib import Path\ndef run(M): return float({}.read_text()) / M"
IN_FOLDER = BESIDE.format('(Path(__file__).resolve().parent / "c.txt")')
BY_NAME = BESIDE.format('Path(__file__).with_suffix(".txt")')
IMPORTS = "import helper\ndef run(M): return helper.C / M\nif __name__ == '__main__': run(1)"
DYNAMIC = "def run(M): return __import__('helper').C / M"


@full
@pytest.mark.parametrize(
    ("model", "moves", "then", "refusal"),
    [
        (IMPORTS, ["a/model.py b/new.py", "a/helper.py b/helper.py"], {}, None),
        (DYNAMIC, ["a/model.py b/new.py", "a/helper.py b/helper.py"], {}, None),
        (IN_FOLDER, ["a/model.py a/new.py"], {}, None),
        (IN_FOLDER, ["a/model.py b/new.py", "a/c.txt b/c.txt"], {}, None),
        (BESIDE.format('Path("a/c.txt")'), ["a/model.py b/new.py"], {}, None),
        (IMPORTS, ["a/model.py a/new.py"], {"a/new.py": IMPORTS + "\nX = 1"}, "new.py was edited"),
        (IMPORTS, ["a/model.py new.py"], {}, "helper.py takes the place of a/helper.py"),
        (DYNAMIC, ["a/model.py new.py"], {}, "helper.py was edited"),
        (IN_FOLDER, ["a/model.py b/new.py"], {"b/c.txt": "5"}, "b/c.txt was edited"),
        (IN_FOLDER, ["a/model.py b/new.py"], {}, "may look for a/c.txt at b/c.txt"),
        (BY_NAME, ["a/model.py a/new.py"], {"a/new.txt": "5"}, "may depend on its name"),
        ("def run(M): return len(__name__)", ["a/model.py a/new.py"], {}, "may depend on its name"),
        ("def run(M): return 1", ["a/model.py b/new.py"], {"b/__init__.py": ""}, "is now used"),
    ],
)
def test_a_module_may_move_if_it_finds_what_it_found_before(project, model, moves, then, refusal):
    files = {"a/model.py": model, "a/helper.py": "C = 2", "helper.py": "C = 3"}
    for name, text in (files | {"a/c.txt": "2", "a/model.txt": "2"}).items():
        project.write(name, text)
    spec(project, "M = [1, 2]", toy='"a/model.py:run"')
    project.run()
    for pair in moves:
        rename(project, *pair.split())
    for name, text in then.items():
        project.write(name, text)
    spec(project, "M = [1, 2, 4]", toy=f'"{moves[0].split()[1]}:run"')
    if refusal:
        is_refused(project, refusal)
    else:
        computes(project, 1)
        computes(project, 0)


@full
@pytest.mark.parametrize(
    ("source", "refusal"),
    [("glob.glob('*.dat')[0]", None), ("'old.dat'", "may depend on its name")],
)
def test_a_listed_file_may_be_renamed_unless_the_code_names_it(project, source, refusal):
    project.write("old.dat", "2")
    project.write("model.py", f"import glob\ndef run(M): return float(open({source}).read()) / M")
    project.configure("M = [1, 2]", 'files = ["old.dat"]')
    project.run()
    rename(project, "old.dat", "new.dat")
    project.configure("M = [1, 2]", 'files = ["new.dat"]')
    if refusal:
        is_refused(project, refusal)
    else:
        computes(project, 0)


TARGET = """
import numpy as np
def bump(x, width=0.5, beta=1):
    return np.exp(beta * x[:, 0] ** 2 / width)
"""


@full
def test_networks_keep_their_results_forecasts_and_history(project):
    def configure(name, file, more=""):
        project.write(
            "toy.toml",
            f"[grid]\nq = 1\nr = 1\nM = [16, 32, 64, 128]\nseed = [0, 1]\n{more}\n"
            f'[nightly]\nwidth = 9\nmax_size = 128\nbudget = 2\n[measure]\np = [2, "inf"]\n'
            f'[experiments.{name}]\nfamily = "relu"\ntarget = "{file}:bump"',
        )

    project.write("targets.py", TARGET)
    configure("toy", "targets.py")
    project.run()
    project.night()
    before, cell = open_results(project.store), {"M": 16, "seed": 1}
    network = export_network(project.store, "toy", cell)
    rename(project, "targets.py", "lib/f.py")
    configure("net", "lib/f.py", "width = 1")
    computes(project, 8)
    configure("net", "lib/f.py", "width = [0.5, 1]\nbeta = 1")
    computes(project, 0)
    after, old = open_results(project.store), {"width": 0.5, "beta": 1}
    for path, variable in [
        ("{}", "error"),
        ("{}/theory", "theory"),
        ("history/{}", "exponent"),
        ("exponents/{}", "exponent"),
        ("exponents/{}/predicted_curves", "predicted_error"),
    ]:
        np.testing.assert_array_equal(
            after[path.format("net")][variable].sel(old), before[path.format("toy")][variable]
        )
    np.testing.assert_equal(export_network(project.store, "net", cell | old), network)
    project.night()
    assert project.results("history/net").exponent.sizes["run"] == 2

    project.write("lib/f.py", TARGET + "def unrelated(): ...")
    assert project.run(keep=True).computed == 0
    project.write("lib/f.py", TARGET.replace("beta *", "1.01 * beta *"))
    with pytest.raises(StaleError, match="cannot be kept"):
        project.run(keep=True)


@full
def test_a_file_of_points_may_be_renamed_but_not_replaced(project):
    def configure(file):
        table = f'[experiments.toy]\nfamily = "svd"\ndomain = {{ matrix = "{file}" }}'
        project.write("toy.toml", f"[grid]\ngamma = 1\nM = [8, 16]\n{table}")

    x = np.linspace(0, 1, 80)
    np.save(project.folder / "g.npy", np.exp(-abs(x - x[:, None])))
    np.save(project.folder / "h.npy", np.exp(-2 * abs(x - x[:, None])))
    configure("g.npy")
    project.run()
    configure("h.npy")
    is_refused(project, "h.npy was edited")
    rename(project, "g.npy", "data/kernel.npy")
    configure("data/kernel.npy")
    computes(project, 0)


@full
@pytest.mark.parametrize("way", ["in the code", "in an older store", "in files", "from elsewhere"])
def test_a_project_may_leave_its_data_behind(project, tmp_path, monkeypatch, way):
    project.write("../common/c.txt", "2")
    monkeypatch.setenv("DATA", data := str(tmp_path / "common/c.txt"))
    source = "os.environ['DATA']" if way in ("in files", "from elsewhere") else repr(data)
    project.write("model.py", f"import os\ndef run(M): return float(open({source}).read()) / M")
    project.configure("M = [1, 2]", f'files = ["{data}"]' if way == "in files" else "")
    project.run()
    if way == "in an older store":
        with writing(project.store) as writer:
            del (results := writer.read("toy")).attrs["origin"]
            writer.commit({"toy": results})
    move(project, tmp_path / "one/deeper")
    assert verify_store(project.store).problems == []
    computes(project, 0)
    move(project, tmp_path / "two/still/deeper")
    Path(data).write_text("3")
    is_refused(project, "common/c.txt was edited")
    Path(data).write_text("2")
    computes(project, 0)


@full
def test_data_that_is_reached_by_a_relative_path_must_move_along(project, tmp_path):
    project.write("../common/c.txt", "2")
    project.write("model.py", "def run(M): return float(open('../common/c.txt').read()) / M")
    project.configure("M = [1, 2]")
    project.run()
    move(project, tmp_path / "one/deeper")
    is_refused(project, r"\.\./common/c.txt is gone")
    project.write("../common/c.txt", "3")
    is_refused(project, r"\.\./common/c.txt was edited")
    project.write("../common/c.txt", "2")
    (tmp_path / "common/c.txt").write_text("4")
    computes(project, 0)


@full
def test_a_store_may_move_alone_or_stay_behind(project, tmp_path):
    project.run()
    store = project.store.rename(tmp_path / "alone.zarr")
    computes(project, 0, store=store)
    move(project, tmp_path / "one/deeper")
    computes(project, 0, store=store)


def test_a_default_becomes_an_axis_with_the_streams_that_it_had(project):
    project.write("model.py", KEYWORDS)
    project.run()
    old = project.results()
    project.configure(f'{GRID}\nscale = 1\nsteps = 3\nkind = "a"\nfine = [false, true]')
    computes(project, 48)
    defaults = {"fine": False, "kind": "a", "scale": 2, "steps": 3}
    new = project.results()
    assert json.loads(new.attrs["former_defaults"]) == defaults
    np.testing.assert_array_equal(new.error.sel(defaults), old.error)
    np.testing.assert_array_equal(new.cell_scale.sel(defaults), old.scale)
    assert project.results("exponents/toy").scale.values.tolist() == [1]


@full
def test_an_axis_may_be_taken_out_again_and_its_streams_never_change(project):
    project.write("model.py", KEYWORDS)
    project.configure(f"{GRID}\nsteps = [3, 4]")
    project.run()
    project.configure()
    computes(project, 0)
    assert "former_defaults" not in project.results().attrs
    assert project.results("exponents/toy").steps.values.tolist() == [3]
    project.configure(f"{GRID}\nsteps = [3, 4]\nscale = 2")
    computes(project, 0)


@full
@pytest.mark.parametrize(
    ("axis", "edit", "refusal"),
    [
        ("scale = [2, 3]", ("2.0", "3.0"), "model.py was edited"),
        ("tol = 0.1", ("", ""), "tol has no default that could label the old results"),
        ("fine = [0, 1]", ("", ""), "fine holds another kind of value"),
    ],
)
def test_another_default_or_none_is_refused_even_with_keep(project, axis, edit, refusal):
    project.write("model.py", KEYWORDS)
    project.run()
    project.write("model.py", KEYWORDS.replace(*edit))
    project.configure(f"{GRID}\n{axis}")
    is_refused(project, refusal)
    with pytest.raises(StaleError, match=refusal):
        project.run(keep=True)


CACHING = """
import os

def run(M, seed):
    if not os.path.exists(cache := {name}):
        with open("draft", "w") as draft:
            print(open("c.txt").read(), file=draft)
        os.replace("draft", cache)
    return float(open(cache).read().split()[0]) / M
"""


@full
@pytest.mark.parametrize("name", ['"cache"', 'f"cache{M}"'])
def test_a_cache_may_be_deleted_but_not_the_data_behind_it(project, name):
    project.write("c.txt", "2")
    project.write("model.py", CACHING.format(name=name))
    for count in (1, 2, 3, 4):
        project.configure(f"M = [1, 2]\nseed = {{ count = {count} }}")
        assert project.run().computed == 2
        for cache in project.folder.glob("cache*") if count > 1 else ():
            cache.unlink()
    (project.folder / "c.txt").unlink()
    is_refused(project, r"for toy, c\.txt is gone\.")


@full
def test_a_file_that_the_user_put_in_the_place_of_a_cache_is_data(project):
    project.write("c.txt", "2")
    project.write("model.py", CACHING.format(name='"cache"'))
    project.configure("M = 1")
    project.run()
    project.write("cache", "5")
    project.configure("M = [1, 2]")
    project.run()
    (project.folder / "cache").unlink()
    is_refused(project, "cache is gone")


@full
def test_an_undone_edit_brings_back_its_archive_and_archives_the_newer_results(project):
    versions = []
    for noise, grid in [("0.1", GRID), ("0.2", GRID), ("0.3", GRID.replace("0.5, ", ""))]:
        project.write("model.py", MODEL.replace("0.1", noise))
        project.configure(grid)
        project.run(recompute=True)
        versions.append(project.results())
    project.write("model.py", MODEL)
    computes(project, 0)
    assert project.results("exponents/toy").alpha.values.tolist() == [1]
    paths = ["toy", "archive/toy/2/results", "archive/toy/3/results"]
    for path, version in zip(paths, versions, strict=True):
        xr.testing.assert_equal(project.results(path), version)

    project.write("model.py", MODEL.replace("0.1", "0.3"))
    assert project.run(recompute=True).computed == 0
    with writing(project.store) as writer:
        writer.commit({}, annotations={"archive/toy/2/results": {DROPPED: "all"}})
    project.write("model.py", MODEL.replace("0.1", "0.2"))
    is_refused(project, "model.py was edited")


METHOD = """
import sweeps, eignet

class Mine(sweeps.Method):
    axes = {axes}

    def network(self, kernel, target, size, rng, context):
        centers = target.space.sample(size, rng)
        return eignet.Network(kernel, centers, rng.random(size) * {weight} / size)
"""


@full
def test_a_class_may_move_and_with_keep_gain_an_axis_that_has_a_default(project):
    def configure(file, more=""):
        table = f'[experiments.toy]\nfamily = "relu"\nmethod = "{file}:Mine"'
        project.write("toy.toml", f"[grid]\nq = 1\nr = 1\ngamma = 1\nM = [4, 8]\n{more}\n{table}")

    project.write("mine.py", METHOD.format(axes="()", weight=2))
    configure("mine.py")
    project.run()
    rename(project, "mine.py", "lib/methods.py")
    configure("lib/methods.py")
    assert project.run().computed == 0
    axes = '(sweeps.Axis("c", float, default=2),)'
    project.write("lib/methods.py", METHOD.format(axes=axes, weight='context["c"]'))
    configure("lib/methods.py", "c = [2, 3]")
    assert project.run(keep=True).computed == 2
    computes(project, 0)
