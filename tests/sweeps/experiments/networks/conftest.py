import pytest
import xarray as xr

from tests.sweeping import compute_and_fit


@pytest.fixture(scope="session")
def sweep():
    """Run a spec on Dask, and give a function that opens the store's groups with plain xarray."""

    def run(spec, workers=1):
        store = compute_and_fit(spec, workers=workers).store
        return lambda group: xr.open_zarr(store, group=group, chunks=None).load()

    return run
