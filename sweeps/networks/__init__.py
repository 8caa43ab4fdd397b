"""Experiments on kernel networks: from the keys of a spec to the mathematics."""
