"""A cluster of the class that the spec names."""

from __future__ import annotations

import contextlib
import pkgutil
import shlex
import sys
import threading
from collections.abc import Iterator
from typing import Any

import dask
import distributed

from sweeps.clusters import nodes
from sweeps.clusters.local import settings_for_one_machine
from sweeps.errors import InputError
from sweeps.spec.model import Spec
from sweeps.spec.redaction import without_values


@contextlib.contextmanager
def named_cluster(spec: Spec, workers: int | None) -> Iterator[Any]:
    """The cluster, kept at `workers` unless it adapts. Classes that we know keep others out."""
    name, port = str(spec.cluster.class_), spec.cluster.dashboard_port
    given = dict(spec.cluster.model_extra or {})
    cluster_class, options = _import_class(spec), given
    ended = threading.Event()

    def replace_lost_workers() -> None:
        while not ended.wait(10):
            cluster.scale(workers)

    with contextlib.ExitStack() as stack:
        if cluster_class is distributed.LocalCluster:
            cluster_class = nodes.LocalCluster
            stack.enter_context(settings_for_one_machine())
        elif port is not None and not name.startswith("dask_jobqueue"):
            raise InputError(
                f"{spec.source}: cluster.dashboard_port: for {name}, use that class's own key"
            )
        try:
            if cluster_class is nodes.LocalCluster:
                options = _local_options(given, port)
            elif name.startswith("dask_jobqueue"):
                options = _jobqueue_options(cluster_class, given, port)
            cluster = stack.enter_context(cluster_class(**options))
            if spec.cluster.adapt and not workers:
                cluster.adapt(**spec.cluster.adapt.model_dump())
            # A class may also make itself adaptive. Dask has no public way to ask.
            if not (is_adaptive := bool(getattr(cluster, "_adaptive", None))):
                workers = workers or len(getattr(cluster, "plan", ())) or 1
                cluster.scale(workers)
        except Exception as error:
            cause = without_values(str(error.__cause__ or error), given, "cluster")
            cause = " ".join(cause.split())
            raise InputError(f"{spec.source}: cluster: {name} did not start: {cause}") from None
        stack.callback(ended.set)
        if not is_adaptive:
            threading.Thread(target=replace_lost_workers, daemon=True).start()
        yield cluster


def _import_class(spec: Spec) -> Any:
    try:
        return pkgutil.resolve_name(str(spec.cluster.class_))
    except (ImportError, AttributeError, ValueError) as error:
        fix = (
            "install eignet's extra slurm"
            if "jobqueue" in str(error)
            else "name it as module.Class"
        )
        raise InputError(f"{spec.source}: cluster.class: {error}; {fix}") from None


def _local_options(given: dict[str, Any], dashboard_port: int | None) -> dict[str, Any]:
    """For Dask's `LocalCluster`: TLS with temporary keys, unless the table names a protocol."""
    return {
        "host": nodes.LOOPBACK,
        "security": None if "protocol" in given else True,
        "dashboard_address": nodes.dashboard_address(dashboard_port),
        "worker_class": nodes.Worker if given.get("processes") is False else nodes.Nanny,
    } | given


def _jobqueue_options(
    cluster_class: Any, given: dict[str, Any], dashboard_port: int | None
) -> dict[str, Any]:
    """For dask-jobqueue's classes. The table overrides each default."""
    options = {
        "python": f"{shlex.quote(sys.executable)} -P",  # So no folder hides our packages.
        "processes": 1,  # Dask replaces only such jobs. Each thread has its own runner.
        "death_timeout": 20,
        "security": True,  # The scheduler must listen beyond this machine.
        "shared_temp_directory": "~",  # For the keys. The job's own shell expands it.
        "scheduler_cls": nodes.Scheduler,
    } | given
    dashboard = {"dashboard_address": nodes.dashboard_address(dashboard_port)}
    options["scheduler_options"] = dashboard | given.get("scheduler_options", {})

    section = given.get("config_name") or cluster_class.job_cls.default_config_name()

    def setting(key: str) -> Any:
        return given.get(key, dask.config.get(f"jobqueue.{section}.{key}", None))

    if setting("worker_command") in (None, "distributed.cli.dask_worker"):
        ours = ["--no-dashboard", "--worker-class", f"{nodes.__name__}.Worker"]
        options["worker_extra_args"] = [*ours, *(setting("worker_extra_args") or ())]
    return options
