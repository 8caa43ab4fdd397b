"""The flow that does one night's work."""

from pathlib import Path
from typing import Any

from flows import stages
from flows.launch import launched
from flows.server.redaction import full_address, refuse_credentials
from storage.store import Store
from sweeps.errors import AlarmError, InputError
from sweeps.nightly.history import last_night
from sweeps.nightly.night import Night
from sweeps.spec.loading import load_spec
from sweeps.spec.model import Spec
from sweeps.sweep import Summary


@stages.sweep_flow
def run_nightly(
    spec: Any,
    store: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Summary | None:
    """Finish the missing cells, check for drift, add seeds, and extend the history.

    Raises `AlarmError`, after saving everything, on drift, on failed cells, and when a verdict
    turns `slower` for no known cause. A scheduled run that a later night has overtaken does
    nothing.
    """
    if due := stages.scheduled_for():
        spec, scheduler = _reload(spec), full_address(scheduler)
        refuse_credentials(spec, store)
        last = last_night(Store(spec.location(store), missing_ok=True))
        if last and last >= due.replace(microsecond=0):
            return None
    with launched(spec, store, workers, scheduler) as sweep:
        night = Night(sweep)
        with stages.followed(sweep):
            stages.stage("finish missing cells", night.finish)
            sound = stages.stage("check for drift", night.check_drift)
            while sound and stages.stage("add seeds", night.refine):
                pass
        stages.stage("extend the history", night.record)
        stages.stage("report", stages.report, sweep)
        if night.alarms:
            raise AlarmError("\n".join(dict.fromkeys(night.alarms)))
        return sweep.summary()


def _reload(spec: Any) -> Spec:
    """Read a scheduled night's spec. The usual message quotes the file, and so maybe a secret."""
    try:
        return load_spec(spec)
    except InputError:
        raise InputError("the spec is missing or not valid; `eignet plan` says why") from None
