"""Opening a sweep before its flow starts.

A Prefect server of ours takes several seconds to start. Bad input is refused, and the first cells
are computed, without waiting for it. The flow then takes over the sweep that is under way.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from importlib import import_module
from typing import TYPE_CHECKING, Any

from flows.logs import kept_log
from flows.server.access import may_need_own_server
from sweeps.opening import open_sweep

if TYPE_CHECKING:
    from sweeps.sweep import Sweep

_NEEDED_LATER = ("flows.sweep", "sweeps.reduction", "sweeps.report.writing", "scipy.special")


class Launch:
    """An open sweep that waits for its flow."""

    def __init__(self, sweep: Sweep, closing: contextlib.ExitStack) -> None:
        self.sweep, self._closing = sweep, closing
        self.is_taken = False
        self._is_over = threading.Event()
        self._head_start: Future[None] | None = None

    def begin_head_start(self) -> None:
        """Start the experiments' cells in order, as Dask has room for them."""
        self.sweep.connect_if_needed()
        thread = ThreadPoolExecutor(1, "head-start")
        self._head_start = thread.submit(self._start_experiments)
        thread.shutdown(wait=False)

    def end_head_start(self) -> None:
        """Start no further experiment."""
        self._is_over.set()

    def wait_for_a_result(self, seconds: float) -> None:
        """Wait at most so long for the head start to compute a cell. Raises what it raises."""
        deadline = time.monotonic() + seconds
        while self._head_start and time.monotonic() < deadline:
            if self._head_start.done():
                self._head_start.result()
            computed, total = self.sweep.progress()
            if computed or not total:
                return
            time.sleep(0.02)

    @contextlib.contextmanager
    def taken_over(self) -> Iterator[Sweep]:
        """The sweep, for one attempt of the flow. Leaving closes it."""
        self.is_taken = True
        self.end_head_start()
        with self._closing:
            if self._head_start:
                self._head_start.result()
            yield self.sweep

    def _start_experiments(self) -> None:
        for name in self.sweep.studies:
            while not self.sweep.has_room() and not self._is_over.wait(0.02):
                pass
            if self._is_over.is_set():
                return
            self.sweep.start_early(name)


_LAUNCH: ContextVar[Launch | None] = ContextVar("launch", default=None)


@contextlib.contextmanager
def launched(*arguments: Any, **options: Any) -> Iterator[Launch]:
    """The launch that is under way, or else a new one, given the parameters of `open_sweep`."""
    if (launch := _LAUNCH.get()) and not launch.is_taken:
        yield launch
        return
    with kept_log(), contextlib.ExitStack() as closing:
        launch = Launch(closing.enter_context(open_sweep(*arguments, **options)), closing)
        closing.callback(launch.end_head_start)
        if may_need_own_server():
            launch.begin_head_start()
        token = _LAUNCH.set(launch)
        try:
            yield launch
        finally:
            _LAUNCH.reset(token)


def sweep_for_flow(*arguments: Any) -> contextlib.AbstractContextManager[Sweep]:
    """The launched sweep. A retry, a deployment and a subflow have none, and open their own."""
    launch = _LAUNCH.get()
    return launch.taken_over() if launch and not launch.is_taken else open_sweep(*arguments)


def import_stages() -> None:
    """Use the wait for the server on what the flow and its last stages need."""
    for module in _NEEDED_LATER:
        import_module(module)
