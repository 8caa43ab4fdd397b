"""The Dask cluster of a run: this machine, a running scheduler, or any cluster class."""
