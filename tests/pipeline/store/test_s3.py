import time

import pytest
import xarray as xr

from storage import StoreError, StoreLockedError, StoreWriteError, open_results
from storage.writer import writing
from sweeps import verify_store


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
