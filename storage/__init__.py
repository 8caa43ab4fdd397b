"""Labelled arrays in Zarr."""
