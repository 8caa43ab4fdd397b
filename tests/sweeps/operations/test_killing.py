"""SIGKILL while `drop` or `merge` writes leaves the old state or the new."""

import math
import multiprocessing
import os
import signal
import uuid

import pytest
import xarray as xr

from storage import open_results
from storage.locating import place_of
from storage.store import ROOT
from sweeps import drop_entries, merge_stores
from tests.conftest import GRID
from tests.sweeps.operations.stores import computed, released

pytestmark = pytest.mark.full

MOMENTS = [(False, 1), (False, 30), (False, math.inf), (True, 0), (True, 30)]
"""Whether the root has been written, and how many more keys are written or deleted then."""


def die(moment, environment, operation, store, *arguments):
    """In a child: take the operation one key at a time, and kill ourselves at that moment."""
    os.environ.update(environment)
    place, (after_root, count), has_root = type(place_of(store)), moment, False

    def one_by_one(method):
        def counted(self, keys):
            nonlocal count, has_root
            for key in list(keys):
                if has_root == after_root and ((count := count - 1) < 0 or key == ROOT):
                    os.kill(os.getpid(), signal.SIGKILL)
                method(self, {key: keys[key]} if isinstance(keys, dict) else [key])
                has_root |= key == ROOT

        return counted

    place.write, place.delete = one_by_one(place.write), one_by_one(place.delete)
    operation(store, *arguments)


def copy_of(store, under):
    source, location = place_of(store), f"{under}/{uuid.uuid4().hex}.zarr"
    with (target := place_of(location)).locked():
        target.write(source.read(list(source.keys())))
    return location


def kill_at(moments, pristine, under, operation, *arguments):
    context = multiprocessing.get_context("forkserver")  # Forking our own threads is not safe.
    context.set_forkserver_preload([__name__])
    environment = {key: x for key, x in os.environ.items() if key.startswith("AWS_")}
    operation(finished := copy_of(pristine, under), *arguments)
    old, new = open_results(pristine), open_results(finished)
    assert not old.identical(new)
    for moment in moments:
        store = copy_of(pristine, under)
        child = context.Process(
            target=die, args=(moment, environment, operation, store, *arguments)
        )
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        if not moment[0]:
            xr.testing.assert_identical(open_results(store), old)
            operation(store, *arguments)
        xr.testing.assert_identical(open_results(store), new)


@pytest.mark.parametrize(
    ("fixture", "labels"), [("format-1/toy", {"seed": 1}), ("format-2/toy", None)]
)
def test_a_drop(project, fixture, labels):
    pristine = released(project, "toy", fixture)
    kill_at(MOMENTS, pristine, project.folder, drop_entries, "toy", labels)


def test_a_merge(project):
    theirs = computed(project, "theirs", GRID.replace("0.5, 1", "0.75"))
    kill_at(MOMENTS, computed(project, "ours", GRID), project.folder, merge_stores, theirs)


def test_a_merge_into_format_1(project):
    theirs = released(project, "theirs", "format-1/seeded")
    kill_at(MOMENTS, released(project, "toy"), project.folder, merge_stores, theirs)


def test_on_s3(project, bucket):
    theirs = copy_of(computed(project, "theirs", GRID.replace("0.5, 1", "0.75")), bucket)
    ours = computed(project, "ours", GRID)
    kill_at([(False, 30), (True, 0)], ours, bucket, merge_stores, theirs)
    kill_at([(False, 30), (True, 0)], ours, bucket, drop_entries, "toy", {"seed": 1})
    archive = drop_entries(theirs, "toy").archive
    assert open_results(archive)["toy"].error.count() == 12
