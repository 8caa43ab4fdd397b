"""Running a sweep without the report, which would be most of a small test's time."""

import contextlib

from sweeps.opening import open_sweep


def compute_and_fit(spec, store=None, workers=1, **options):
    with open_sweep(spec, store, workers, **options) as sweep:
        sweep.compute_each(sweep.compute)
        for name in sweep.studies:
            sweep.fit(name)
        return sweep.summary()


@contextlib.contextmanager
def under_way(spec, **options):
    """A sweep whose experiments have all started. `sweep.compute(name)` waits for one."""
    with open_sweep(spec, **options) as sweep:
        for name in sweep.studies:
            sweep.start_early(name)
        yield sweep
