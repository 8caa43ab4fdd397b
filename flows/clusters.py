"""The Dask cluster of a run: this machine, a running scheduler, or any cluster class."""

from __future__ import annotations

import contextlib
import logging
import pkgutil
import shlex
import sys
import threading
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from sweeps.errors import InputError
from sweeps.execution.supervision import check_versions
from sweeps.spec.model import Spec
from sweeps.versions import PACKAGES, versions

LOOPBACK = "127.0.0.1"
_HTTP: dict[str, Any] = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}


@contextlib.contextmanager
def connect(spec: Spec, workers: int | None, scheduler: str | None) -> Iterator[Client]:
    """A client whose workers have our versions. A cluster that we start, we also stop."""
    workers = workers or spec.cluster.workers
    with contextlib.ExitStack() as stack:
        # We report faults ourselves, and Prefect's handler would print each step of the start-up.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if scheduler:
            client = stack.enter_context(_join(scheduler))
            _check(client)
        else:
            start = _named(spec, workers) if spec.cluster.class_ else _local(workers or CPU_COUNT)
            client = stack.enter_context(Client(stack.enter_context(start), set_as_default=False))
        yield client


@contextlib.contextmanager
def _local(workers: int) -> Iterator[LocalCluster]:
    """Workers in this process: each only waits on its runner, which does the computing."""
    quiet = {
        "distributed.worker.profile.enabled": False,
        "distributed.admin.large-graph-warning-threshold": "1GB",
    }
    with (
        dask.config.set(quiet),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=False,
            protocol="tcp://",
            host=LOOPBACK,
            dashboard_address=_HTTP["dashboard_address"],
            scheduler_kwargs=dict(_HTTP),
            memory_limit=0,
        ) as cluster,
    ):
        yield cluster


def _join(address: str) -> Client:
    try:
        where = {"scheduler_file": address} if address.endswith(".json") else {"address": address}
        return Client(**where, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers ({error})") from None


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


@contextlib.contextmanager
def _named(spec: Spec, workers: int | None) -> Iterator[Any]:
    name = str(spec.cluster.class_)
    options: dict[str, Any] = dict(spec.cluster.model_extra or {})
    try:
        cluster_class = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        fix = (
            "install eignet's extra slurm"
            if "jobqueue" in str(error)
            else "name it as module.Class"
        )
        raise InputError(f"{spec.source}: cluster.class: {error}; {fix}") from None
    if name.startswith("dask_jobqueue"):
        options = {
            "python": f"{shlex.quote(sys.executable)} -P",  # So no folder hides our packages.
            "processes": 1,  # Dask replaces only such jobs. Each thread has its own runner.
            "death_timeout": 20,
            "security": True,  # The scheduler must listen beyond this machine.
            "shared_temp_directory": "~",  # For the keys. The job's own shell expands it.
        } | options
        theirs: Any = options.get("scheduler_options", {})
        options["scheduler_options"] = _HTTP | theirs
    elif cluster_class is LocalCluster:
        options = {"host": LOOPBACK, "dashboard_address": _HTTP["dashboard_address"]} | options
    try:
        cluster = cluster_class(**options)
    except Exception as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(f"{spec.source}: cluster: {name} did not start: {cause}") from None
    ended = threading.Event()

    def replace_lost_workers() -> None:
        while not ended.wait(10):
            cluster.scale(workers)

    with cluster:
        workers = workers or len(getattr(cluster, "plan", ())) or 1
        cluster.scale(workers)
        threading.Thread(target=replace_lost_workers, daemon=True).start()
        try:
            yield cluster
        finally:
            ended.set()
