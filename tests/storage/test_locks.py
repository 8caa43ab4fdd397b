"""A writer stops when its store or its lock is no longer the one that it opened."""

import errno
import fcntl
import os
import shutil
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest

from storage import StoreLockedError, StoreWriteError, open_results
from storage.entries import blank_results
from storage.open_group import OpenGroup
from storage.status import Status
from storage.writer import writing
from tests.sweeping import under_way

GATED = """
import os, time

def run(M, alpha, seed):
    os.makedirs({gate!r} + ".reached", exist_ok=True)
    while os.path.exists({gate!r}):
        time.sleep(0.01)
    return M**-alpha
"""


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def results(*labels):
    return blank_results({"x": np.array(labels, float)})


@pytest.fixture
def store(tmp_path):
    store = tmp_path / "study/s.zarr"
    with writing(store, create=True) as writer:
        writer.commit({"g": results(1, 2)})
    return store


def replace_by_a_copy(store):
    shutil.copytree(store.rename(store.with_name("old.zarr")), store)


def restore_an_older_root(store):
    (store / "zarr.json").write_bytes(store.with_name("older.json").read_bytes())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda store: store.rename(store.with_name("moved.zarr")), "was moved"),
        (lambda store: store.parent.rename(store.parent.with_name("moved")), "was moved"),
        (shutil.rmtree, "deleted"),
        (replace_by_a_copy, "replaced"),
        (lambda store: store.with_name("s.zarr.lock").unlink(), r"s\.zarr\.lock was removed"),
        (lambda store: (store / "zarr.json").unlink(), "deleted or changed"),
        (restore_an_older_root, "deleted or changed"),
    ],
)
def test_a_writer_that_has_lost_its_store_changes_nothing(store, tmp_path, change, message):
    shutil.copy(store / "zarr.json", store.with_name("older.json"))
    with writing(store) as writer:
        writer.commit({}, annotations={"g": {"note": 1}})
        opened = OpenGroup(writer, "g", writer.read("g"))
        opened.put("status", np.arange(2), np.full(2, Status.PENDING))
        (store / "zarr.json").touch()
        writer.check()
        change(store)
        before = everything_in(tmp_path)
        for attempt in (
            writer.check,
            opened.flush,
            lambda: writer.read("g"),
            lambda: writer.commit({}, annotations={"g": {"note": 2}}),
            lambda: writer.commit({"g": results(3)}),
            lambda: writer.commit({"g": None}),
        ):
            with pytest.raises(StoreWriteError, match=message):
                attempt()
    assert everything_in(tmp_path) == before


def test_a_write_that_has_passed_its_check_cannot_reach_a_successor(store, monkeypatch):
    with writing(store) as first:
        shutil.rmtree(store.parent)
        with writing(store, create=True) as second:
            second.commit({"g": results(3, 4)})
            before = everything_in(store.parent)
            with monkeypatch.context() as patch:  # As if it was suspended just after the check.
                patch.setattr("storage.locks.FolderLock.check", lambda _: None)
                first.place.delete(["g/error/c.0"])
                with pytest.raises(StoreWriteError):
                    first.place.write({"g/error/c.0": b"late", "zarr.json": b"late"})
            second.check()
            assert everything_in(store.parent) == before


def test_the_lock_follows_a_store_that_is_moved(store):
    with writing(store):
        moved = store.rename(store.with_name("moved.zarr"))
        with pytest.raises(StoreLockedError), writing(moved):
            pass
    with writing(moved):
        pass


def test_a_run_whose_store_is_moved_stops_and_the_moved_store_resumes(project, tmp_path):
    (gate := tmp_path / "gate").touch()
    project.write("model.py", GATED.format(gate=str(gate)))
    moved = project.folder / "moved.zarr"
    with under_way(project.spec, workers=1) as sweep:
        project.store.rename(moved)
        gate.unlink()
        with pytest.raises(StoreWriteError, match="was moved"):
            sweep.compute_each(sweep.compute)
    assert not project.store.exists()
    assert project.run(store=moved).counts["done"] == 24


@pytest.mark.full
def test_a_suspended_run_leaves_its_successor_alone(served, tmp_path):
    (gate := tmp_path / "gate").touch()
    served.write("model.py", GATED.format(gate=str(gate)))
    served.configure("alpha = [1, 2]\nM = [4, 16]\nseed = [0]")
    first = served.start("run", "toy.toml", "--workers", "1")
    served.until(gate.with_suffix(".reached").exists)
    first.send_signal(signal.SIGSTOP)
    shutil.rmtree(served.store)
    served.store.with_name("toy.zarr.lock").unlink()
    gate.unlink()

    served.configure("alpha = [3, 4]\nM = [4, 16]\nseed = [0]")
    with under_way(served.spec, workers=1) as second:
        second.compute_each(second.compute)
        before = everything_in(served.folder)
        first.send_signal(signal.SIGCONT)
        _, stderr = first.communicate(timeout=90)
        assert (first.returncode, stderr.count("\n")) == (1, 1)
        assert "the store was moved, deleted or replaced" in stderr
        assert everything_in(served.folder) == before
        second.writer.check()
        with pytest.raises(StoreLockedError), writing(served.store):
            pass
    found = served.results()
    assert (found.error == found.M ** (-found.alpha)).all()


KILLED_WITHOUT_FLOCK = """
import errno, fcntl, os, sys
from storage.locks import FolderLock
from pathlib import Path

def refuse(*_):
    raise OSError(errno.ENOSYS, "")

fcntl.flock = refuse
lock = FolderLock(Path(sys.argv[1]), "")
os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_file_is_the_lock_and_the_refusal_names_it(store, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    owner = store.with_name("s.zarr.lock.owner")
    with writing(store) as writer:
        writer.commit({"g": results(3)})
        with pytest.raises(StoreLockedError, match=f"process {os.getpid()}"), writing(store):
            pass
        writer.check()
    assert not owner.exists()

    subprocess.run([sys.executable, "-c", KILLED_WITHOUT_FLOCK, store], check=False)
    with monkeypatch.context() as patch:
        patch.setattr("storage.holders._machine", lambda: "another machine")
        with pytest.raises(StoreLockedError, match=f"delete {owner}"), writing(store):
            pass
    with writing(store):  # On its own machine, the writer is known to be dead.
        owner.unlink()
        owner.write_text("a successor's")
    assert owner.exists()


@pytest.mark.parametrize("code", [errno.EINVAL, errno.ENOTSUP, errno.EIO])
def test_a_folder_without_sync_is_written_but_a_failed_sync_is_an_error(store, monkeypatch, code):
    def sync_only_files(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", sync_only_files)
    with writing(store) as writer:
        if code == errno.EIO:
            with pytest.raises(StoreWriteError, match="Input/output error"):
                writer.commit({"g": results(3)})
        else:
            writer.commit({"g": results(3)})
    assert open_results(store)["g"].x.values.tolist() == ([1, 2] if code == errno.EIO else [3])
