"""Keeping secrets out of what Prefect and the store record: parameters and error messages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sweeps.errors import InputError
from sweeps.spec.model import ClusterTable, Spec

SHORTEST_SECRET = 6
"""Shorter values, such as "lo" or "8GB", would be found in the words of a message."""
SCHEDULER_VARIABLE = "EIGNET_SCHEDULER"
"""Carries a scheduler's full address from `eignet schedule` to its nights, past the server."""

_S3_CREDENTIALS = re.compile(r"://(.*:.*@|[^/]*@|.*\?.*=)")


def public_address(address: str) -> str:
    """A scheduler's address without its name, password and query."""
    if "://" not in address:
        return re.sub(r"^[^/]*:.*@", "", address)
    return re.sub(r"://.*@", "://", address).partition("?")[0]


def public_spec(spec: Any) -> Any:
    """A path as it is, and a dict or a `Spec` without its cluster table."""
    if isinstance(spec, Spec):
        return spec.model_copy(update={"cluster": ClusterTable()})
    if isinstance(spec, Mapping):
        return {key: value for key, value in spec.items() if key != "cluster"}
    return spec


def refuse_credentials(spec: Spec, store: str | Path | None) -> None:
    """Refuse credentials in a store's URL, which is recorded everywhere. S3 would not use them."""
    for where, location in (("--store", store), (f"{spec.source}: store", spec.store)):
        if _S3_CREDENTIALS.search(str(location)):
            raise InputError(
                f"{where}: take the credentials out of the URL; "
                "give them in AWS's usual variables or files"
            )


def without_values(message: str, table: Mapping[str, Any], name: str) -> str:
    """A message in which each text from a table is replaced by its key, as <cluster.token>."""
    keys = {
        spelling: key
        for key, text in _texts(table, name)
        for spelling in (text, repr(text)[1:-1])
        if len(text) >= SHORTEST_SECRET
    }
    if not keys:
        return message
    pattern = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"<{keys[found[0]]}>", message)


def _texts(value: Any, key: str) -> Iterator[tuple[str, str]]:
    """Every text in nested tables and lists, after its dotted key."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts(item, f"{key}.{name}")
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, key)
