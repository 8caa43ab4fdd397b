"""The versions that results may depend on."""

import functools
import sys
from importlib.metadata import version

from sweeps.errors import InputError

PACKAGES = ("eignet", "numpy", "scipy", "numba", "finufft", "dask", "distributed")


@functools.cache
def versions(packages: tuple[str, ...] = PACKAGES) -> dict[str, str]:
    """Of Python and of some installed packages, without importing them."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"python": python} | {name: version(name) for name in packages}


def check_versions(machine: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    """Refuse a machine whose results could differ from ours."""
    for name in sorted(ours.keys() & theirs.keys()):
        if theirs[name] != ours[name]:
            raise InputError(
                f"{machine} has {name} {theirs[name]}, but this machine has {ours[name]}; "
                "install the same versions on both"
            )
