"""Cells in batches on Dask. Each worker thread hands its batches to a runner process."""
