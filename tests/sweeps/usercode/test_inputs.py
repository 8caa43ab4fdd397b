"""A file that a cell reads is an input, unless that cell made it."""

import contextlib
import json
import os
import re
import shutil
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from sweeps import load_spec, verify_store
from sweeps.errors import StaleError
from sweeps.isolation.runner import Runners
from sweeps.studies.inputs import Inputs
from sweeps.studies.resolving import studies_of
from sweeps.usercode.reads import Read
from tests.sweeping import under_way

READER = """
import importlib.util, multiprocessing, os, subprocess, tempfile
from concurrent.futures import ThreadPoolExecutor
import numpy as np

def run(M):
    spec = importlib.util.spec_from_file_location("loose", "loose.py")
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(os.path.abspath("linked"), folder + "/link")
        open(folder + "/link").read()
    subprocess.run("true")
    ThreadPoolExecutor().submit(np.fromfile, "threaded").result()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(np.fromfile, ["pooled"])
    for name in (".hidden/rate", "rate.nbi.txt", "__pycache__/rate", "large", {memory!r}):
        open(name).close()
    return M ** -float(np.memmap("mapped", float)[0])
"""


def tracked(project):
    return list(json.loads(project.results().attrs["inputs"]))


@pytest.fixture
def shared_memory():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        yield Path(top, "rate")


def test_files_count_wherever_they_are_and_however_they_are_opened(project, shared_memory):
    names = [".hidden/rate", "rate.nbi.txt", "__pycache__/rate", "linked", "threaded", "mapped"]
    names += ["pooled", "large", "loose.py", str(shared_memory)]
    for name in names:
        project.write(name, "1 + 1234")
    np.array([1.0]).tofile(project.folder / "mapped")
    os.truncate(project.folder / "large", 2**25)
    project.write("model.py", READER.format(memory=str(shared_memory)))
    project.configure("M = [1, 2, 4]")
    assert project.run().counts["done"] == 3

    project.configure("M = [1, 2, 4, 8]")
    for name in names:  # The same size and the same date.
        before = (path := project.folder / name).stat()
        with path.open("r+b") as file:
            file.write(b"2")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(StaleError) as refusal:
        project.run()
    assert sorted(re.findall(r"(\S+) was edited", str(refusal.value))) == sorted(names)


def test_what_a_cell_makes_and_what_software_reads_for_itself_do_not_count(project, monkeypatch):
    monkeypatch.setenv("DASK_CONFIG", str(project.folder.parent / "settings.yaml"))
    project.write("../settings.yaml", "a: 1")
    project.write("solver.out", "left by an earlier try")
    project.write(
        "model.py",
        """
        import fcntl, os, pathlib, sqlite3, subprocess, tempfile, warnings
        import dask.config, numba, psutil

        @numba.njit(cache=True)
        def inverse(x):
            return 1 / x

        def run(M):
            with tempfile.TemporaryDirectory() as folder:
                sqlite3.connect(folder + "/by-compiled-code").execute("create table t (x)")
                assert pathlib.Path(folder, "by-compiled-code").read_bytes()
            pathlib.Path("draft").write_text(str(M))
            os.replace("draft", "solver.in")
            assert pathlib.Path("solver.in").read_text()
            subprocess.run("cp solver.in solver.out", shell=True)
            fcntl.flock(os.open("lock", os.O_RDWR | os.O_CREAT), fcntl.LOCK_SH)
            psutil.virtual_memory(), open("/dev/urandom", "rb").read(1), warnings.warn("careful")
            return inverse(float(open("solver.out").read()))
        """,
    )
    for sizes in ([1, 2], [1, 2, 4]):
        project.configure(f"M = {sizes}")
        assert project.run().counts["done"] == len(sizes)
    assert list((project.folder / "__pycache__").glob("*.nbi"))
    assert tracked(project) == ["model.py"]


WAITS = """
import os, time

def read():
    return float(open("rate.txt").read())

def run(M):
    early = read() if {reads_early} else None
    if M == {waits_at}:
        os.mkdir("waiting")
        while not os.path.exists("edited"):
            time.sleep(0.01)
    return M ** -(early or read())
"""


def edit_while_a_cell_waits(project, name, text):
    def edit():
        project.until((project.folder / "waiting").exists)
        project.write(name, text)
        project.write("edited", "")

    threading.Thread(target=edit, daemon=True).start()


@pytest.mark.parametrize(("reads_early", "waits_at"), [(True, 2), (False, 8)])
def test_data_edited_while_the_first_cells_run_stops_the_run(project, reads_early, waits_at):
    project.write("rate.txt", "1")
    project.write("model.py", WAITS.format(reads_early=reads_early, waits_at=waits_at))
    project.configure("M = [2, 4, 8]")
    edit_while_a_cell_waits(project, "rate.txt", "2")
    with pytest.raises(StaleError, match=r"rate\.txt changed during the run"):
        project.run()
    results = project.results()
    assert ((results.error == 1 / results.M) | results.error.isnull()).all()


def test_data_edited_before_any_cell_opened_it_is_tracked_from_then(project):
    project.write("rate.txt", "1")
    project.write("model.py", WAITS.format(reads_early=False, waits_at=2))
    project.configure("M = [2]")
    edit_while_a_cell_waits(project, "rate.txt", "2")
    assert project.run().counts["done"] == 1
    project.write("rate.txt", "1")
    with pytest.raises(StaleError, match=r"rate\.txt was edited"):
        project.run()


def test_an_edit_that_is_undone_before_the_driver_looks_is_noticed(project):
    project.write("rate.txt", "1")
    project.write(
        "model.py",
        """
        import ctypes

        def edit(text):  # As another person would, unseen by Python.
            ctypes.CDLL(None).system(f"echo -n {text} > rate.txt".encode())

        def run(M):
            edit(2) if M == 4 else None
            rate = float(open("rate.txt").read())
            edit(1) if M == 4 else None
            return M**-rate
        """,
    )
    project.configure("M = [2, 4]")
    with pytest.raises(StaleError, match=r"rate\.txt changed during the run"):
        project.run()
    assert project.results().error.sel(M=4).isnull()


def test_a_listed_script_is_run_from_the_disk_and_so_may_not_be_edited(project):
    project.write("rate.txt", "1")
    project.write("solver.py", "print(1)")
    project.write("model.py", WAITS.format(reads_early=True, waits_at=2))
    project.configure("M = [2, 4]", 'files = ["solver.py"]')
    edit_while_a_cell_waits(project, "solver.py", "print(2)")
    with pytest.raises(StaleError, match=r"solver\.py changed during the run"):
        project.run()


def test_a_module_edited_in_mid_run_changes_nothing_even_if_it_is_quoted(project):
    project.write(
        "model.py",
        "import inspect, warnings\n"
        "def run(M):\n    warnings.warn('careful')\n    return len(inspect.getsource(run)) / M",
    )
    project.configure("M = [1, 2, 4]")
    with under_way(project.spec, workers=1) as sweep:
        shutil.copy(project.spec, project.folder / "model.py")
        sweep.compute_each(sweep.compute)
    assert len(np.unique(project.results().error * project.results().M)) == 1


def test_a_file_that_cells_read_and_rewrite_is_refused_until_it_is_untracked(project):
    project.write("logs/count [1].txt", "0")
    project.write(
        "model.py",
        """
        import pathlib

        def run(M):
            counter = pathlib.Path("logs/count [1].txt")
            counter.write_text(str(int(counter.read_text()) + 1))
            return 1 / M
        """,
    )
    project.configure("M = [1, 2, 4]")
    with pytest.raises(StaleError, match=r"count \[1\]\.txt changed .* under `untracked`"):
        project.run()
    project.configure("M = [1, 2, 4]", 'untracked = ["./logs/"]')
    assert project.run().counts["done"] == 3
    assert verify_store(project.store).problems == []


def test_a_file_that_only_workers_see_is_held_to_what_they_read_first(project):
    project.configure()
    with contextlib.closing(Runners()) as runners:
        (study,) = studies_of(load_spec(project.spec), runners)
    first = Inputs(study.bundle)
    assert first.note([Read("../scratch/mesh", "one")])
    first.check()
    later = Inputs(study.bundle, first.attrs())
    assert (later.changes(), later.note([Read("../scratch/mesh", "one")])) == ([], False)
    with pytest.raises(StaleError, match="mesh changed during the run, or differs on a worker"):
        later.note([Read("../scratch/mesh", "two")])


def test_a_file_counts_though_cells_touch_it_or_loading_made_it(project):
    for name in ("touched", "linked", "data/rate.csv", "notes.csv"):
        project.write(name, "1")
    project.write(
        "model.py",
        """
        import os, pathlib, subprocess

        if not os.path.exists("defaults"):
            pathlib.Path("defaults").write_text("1")
        open("defaults").close()

        def run(M):
            open("touched", "a").close()
            subprocess.run("ln -f linked link", shell=True)
            names = "touched", "linked", "data/rate.csv", "notes.csv"
            return len([open(name).read() for name in names])
        """,
    )
    project.configure("M = 1", 'untracked = ["*.csv"]')
    time.sleep(0.1)  # Past the tick of the files' clock.
    project.run()
    assert tracked(project) == ["data/rate.csv", "defaults", "linked", "model.py", "touched"]


def test_a_file_of_compiled_code_counts_if_it_comes_before_the_first_result(project):
    project.write("model.py", "import os\ndef run(M): return os.stat('data.nc').st_size")
    project.configure("M = 1")
    assert project.run().counts["failed"] == 1
    project.write("data.nc", "1")
    project.run()
    assert tracked(project) == ["data.nc", "model.py"]


def test_temporary_files_a_pools_output_and_the_index_of_a_cache_do_not_count(project):
    project.write(
        "model.py",
        """
        import concurrent.futures, multiprocessing, pathlib, tempfile
        import joblib

        FOLDER = tempfile.TemporaryDirectory()
        MESH, OUT = pathlib.Path(FOLDER.name, "mesh"), pathlib.Path("out")
        MESH.write_text("1")
        POOL = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        cached = joblib.Memory("cache", verbose=0).cache(pathlib.Path.is_file)

        def run(M):
            POOL.submit(OUT.write_text, str(M)).result()
            return cached(pathlib.Path("model.py")) * int(MESH.read_text()) / int(OUT.read_text())
        """,
    )
    project.configure("M = [1, 2, 4]")
    assert project.run().counts["done"] == 3
    assert [Path(name).name for name in tracked(project)] == ["output.pkl", "model.py"]


def test_a_project_may_move_away_from_a_file_that_it_reads_elsewhere(project, shared_memory):
    shared_memory.write_text("1")
    project.write("model.py", f"def run(M): return len(open({str(shared_memory)!r}).read())")
    project.configure("M = 1")
    project.run()
    project.spec = Path(shutil.move(project.folder, tempfile.mkdtemp(dir=project.folder.parent)))
    project.spec /= "toy.toml"
    assert project.run().computed == 0
