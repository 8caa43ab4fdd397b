"""The process that holds a lock, where the system cannot free the lock for it."""

from __future__ import annotations

import os
import socket
import uuid
from collections.abc import Mapping

import psutil


def this_process() -> dict[str, str]:
    """What a holder records about itself."""
    return {"machine": _machine(), "process": str(os.getpid())}


def has_died(holder: Mapping[str, str]) -> bool:
    """Whether a holder is known to be dead, which only its own machine can tell."""
    return holder.get("machine") == _machine() and not psutil.pid_exists(int(holder["process"]))


def _machine() -> str:
    """Equal for processes that can see each other. Containers may share a host name."""
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return uuid.uuid5(uuid.NAMESPACE_DNS, f"{socket.gethostname()} {namespace}").hex
