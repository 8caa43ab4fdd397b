import pytest
import xarray as xr

from flows.launch import launched


@pytest.fixture(scope="session")
def sweep():
    """Run a spec on Dask, and give a function that opens the store's groups with plain xarray."""

    def run(spec, workers=1):
        with launched(spec, workers=workers) as running:
            running.wait()
            for name in running.recorders:
                running.reduce(name)
            store = running.summary().store
        return lambda group: xr.open_zarr(store, group=group, chunks=None).load()

    return run
