"""Keeping xarray from importing what it has no use for here."""

import contextlib
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def hidden(module: str) -> Iterator[None]:
    """Make a module seem not to be installed, unless it has been imported already.

    xarray imports Dask's arrays, which is slow, only to find that our data are NumPy's. It
    remembers that they were missing, so this is for the command line and never a user's process.
    """
    hide = module not in sys.modules
    if hide:
        sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if hide:
            del sys.modules[module]
