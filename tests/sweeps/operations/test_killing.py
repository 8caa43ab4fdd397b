"""SIGKILL while `drop` or `merge` writes leaves the old state or the new."""

import multiprocessing
import os
import signal
import uuid

import pytest
import xarray as xr

from storage import open_results
from storage.locating import place_of
from sweeps import drop_entries, merge_stores, verify_store
from tests.conftest import GRID
from tests.sweeps.operations.stores import computed, released

pytestmark = pytest.mark.full


def die_after(count, operation, store, *arguments):
    """In a child: kill ourselves once so many keys of the store are written or deleted."""
    place = type(place_of(store))

    def one_by_one(method):
        def counted(self, keys):
            nonlocal count
            for key in list(keys):
                if (count := count - 1) < 0:
                    os.kill(os.getpid(), signal.SIGKILL)
                method(self, {key: keys[key]} if isinstance(keys, dict) else [key])

        return counted

    place.write, place.delete = one_by_one(place.write), one_by_one(place.delete)
    operation(store, *arguments)


def copy_of(store, under):
    source, location = place_of(store), f"{under}/{uuid.uuid4().hex}.zarr"
    with (target := place_of(location)).locked():
        target.write(source.read(list(source.keys())))
    return location


def kill_at_every(step, pristine, under, operation, *arguments):
    # Forked from a server that has imported everything, and has no threads.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    operation(finished := copy_of(pristine, under), *arguments)
    old, new, found = open_results(pristine), open_results(finished), []
    assert not old.identical(new)
    for count in range(1, 10_000, step):
        store = copy_of(pristine, under)
        settings = {key: x for key, x in os.environ.items() if key.startswith("AWS_")}
        child = context.Process(target=killed, args=(settings, count, operation, store, *arguments))
        child.start()
        child.join()
        if not child.exitcode:
            break
        assert child.exitcode == -signal.SIGKILL
        assert verify_store(store, cells=0).problems == []
        found.append(open_results(store).identical(new))
        if not found[-1]:
            xr.testing.assert_identical(open_results(store), old)
            operation(store, *arguments)
            xr.testing.assert_identical(open_results(store), new)
    assert (found[0], found[-1]) == (False, True)


def killed(settings, *arguments):
    os.environ.update(settings)
    die_after(*arguments)


@pytest.mark.parametrize("fixture", ["format-1/toy", "format-2/toy"])
@pytest.mark.parametrize("labels", [None, {"seed": 1}])
def test_a_drop(project, fixture, labels):
    pristine = released(project, "toy", fixture)
    kill_at_every(47, pristine, project.folder, drop_entries, "toy", labels)


def test_a_merge(project):
    theirs = computed(project, "theirs", GRID.replace("0.5, 1", "0.75"))
    kill_at_every(17, computed(project, "ours", GRID), project.folder, merge_stores, theirs)


def test_a_merge_into_format_1(project):
    theirs = released(project, "theirs", "format-1/seeded")
    kill_at_every(61, released(project, "toy"), project.folder, merge_stores, theirs)


def test_on_s3(project, bucket):
    theirs = copy_of(computed(project, "theirs", GRID.replace("0.5, 1", "0.75")), bucket)
    ours = computed(project, "ours", GRID)
    kill_at_every(90, ours, bucket, merge_stores, theirs)
    kill_at_every(180, ours, bucket, drop_entries, "toy", {"seed": 1})
    archive = drop_entries(theirs, "toy").archive
    assert open_results(archive)["toy"].error.count() == 12
