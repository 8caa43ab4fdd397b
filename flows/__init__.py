"""Prefect flows, clusters, schedules and the command line."""

import os

import lazy_loader

# Prefect sends analytics as soon as it is imported, unless the user has chosen otherwise.
os.environ.setdefault("DO_NOT_TRACK", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
