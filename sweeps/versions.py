"""The versions that results may depend on."""

import functools
import sys
from importlib.metadata import version

PACKAGES = ("eignet", "numpy", "scipy", "numba", "finufft", "dask", "distributed")


@functools.cache
def versions(packages: tuple[str, ...] = PACKAGES) -> dict[str, str]:
    """Of Python and of some installed packages, without importing them."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"python": python} | {name: version(name) for name in packages}
