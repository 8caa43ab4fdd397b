import contextlib
import time

import pytest
import s3fs
import xarray as xr

from storage import StoreError, StoreLockedError, StoreWriteError, open_results
from storage.s3 import Bucket
from storage.writer import writing
from sweeps import verify_store


@pytest.mark.full
def test_a_sweep_on_s3_equals_a_local_one_and_its_lock_is_a_lease(project, bucket, monkeypatch):
    url = f"{bucket}/runs/toy.zarr"
    project.configure("alpha = [0.5, 1]\nM = [4, 256]\nseed = { count = 3 }")
    project.run(store=url)
    project.configure()
    assert (project.run(store=url).computed, project.run().computed) == (12, 24)
    xr.testing.assert_identical(project.results(store=url).error, project.results().error)
    assert verify_store(url).problems == []
    with pytest.raises(StoreError, match="not an eignet store"):
        open_results(f"{bucket}/runs")

    monkeypatch.setattr("storage.s3.LEASE_SECONDS", 1.5)
    monkeypatch.setattr("storage.holders._machine", iter(map(str, range(10**6))).__next__)
    with writing(url) as first:
        time.sleep(3)  # Renewal keeps it.
        with pytest.raises(StoreLockedError), writing(url):
            pass
        with first.place._lease._turn:  # As when its machine is suspended.
            time.sleep(3)
            with writing(url) as second:
                second.commit({}, attrs={"writer": 2})
        with pytest.raises(StoreWriteError, match="lease ran out"):
            first.commit({}, attrs={"writer": 1})
    assert open_results(url).attrs["writer"] == 2


def test_a_lease_survives_lost_replies_but_not_its_deletion(bucket, monkeypatch):
    url, call = f"{bucket}/s.zarr", Bucket.call

    def retried(self, operation, **parameters):
        if operation == "put_object":  # The first reply is lost, so the client asks again.
            call(self, operation, **parameters)
        return call(self, operation, **parameters)

    monkeypatch.setattr(Bucket, "call", retried)
    files = s3fs.S3FileSystem(use_listings_cache=False)
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(writing(url, create=True))
        for _ in range(2):
            assert first.place._lease._renew()
        first.commit({}, attrs={"writer": 1})
        with pytest.raises(StoreLockedError), writing(url):
            pass

        files.rm(f"{url}/zarr.json")
        with pytest.raises(StoreWriteError, match="deleted or changed"):
            first.check()
        files.rm(f"{url}.lock")
        with writing(url, create=True) as second:
            second.commit({}, attrs={"writer": 2})
            assert not first.place._lease._renew()  # This refusal is not of its own making.
            with pytest.raises(StoreWriteError, match="lease ran out or was removed"):
                first.commit({}, attrs={"writer": 1})
            stack.close()
            second.check()
    assert open_results(url).attrs["writer"] == 2
    assert not files.exists(f"{url}.lock")
