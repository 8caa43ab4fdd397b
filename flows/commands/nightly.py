"""`eignet nightly`."""

from flows.commands.run_options import Scheduler, SpecFile, StoreOption, Workers


def nightly(
    spec: SpecFile, store: StoreOption = None, workers: Workers = None, scheduler: Scheduler = None
) -> None:
    """Do one night's work: finish, check for drift, and compute what settles most."""
    from flows.foreground import in_foreground

    in_foreground("run_nightly", str(spec), store, workers, scheduler)
