"""A scheduler that is already running."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from importlib import metadata
from typing import Any

from distributed import Client

from sweeps.errors import InputError
from sweeps.spec.redaction import public_address
from sweeps.versions import PACKAGES, check_versions, versions


@contextlib.contextmanager
def join(address: str) -> Iterator[Client]:
    """A client of the scheduler at an address, or in a scheduler file."""
    try:
        where = {"scheduler_file": address} if address.endswith(".json") else {"address": address}
        client = Client(**where, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        public = public_address(address)
        cause = f" ({error})" if public == address else ""  # Dask quotes the address, or parts.
        raise InputError(f"--scheduler {public}: no Dask scheduler answers{cause}") from None
    with client:
        _check(client)
        yield client


def _check(client: Client) -> None:
    """Compare versions with the standard library's own functions, which every machine has."""
    ours = versions()
    found: Any = client.get_versions()
    for machine, info in ({"the scheduler": found["scheduler"]} | found["workers"]).items():
        python = ".".join(info["packages"]["python"].split(".")[:2])
        check_versions(
            machine, {"python": python, "distributed": info["packages"]["distributed"]}, ours
        )
    for package in PACKAGES:
        answers = client.run(metadata.version, package, on_error="return")
        with contextlib.suppress(metadata.PackageNotFoundError):
            answers["the scheduler"] = "no"
            answers["the scheduler"] = client.run_on_scheduler(metadata.version, package)
        for machine, answer in answers.items():
            if not isinstance(answer, str) or answer == "no":
                raise InputError(f"{machine} lacks {package}; install eignet there")
            check_versions(machine, {package: answer}, ours)
