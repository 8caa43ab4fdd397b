"""Runners: the single-threaded processes in which the mathematics and users' code run.

That code can then crash, hang or exhaust memory without harm to a Dask worker or the driver,
and a user's modules never outlast a run or meet another experiment's.
"""

from __future__ import annotations

import contextlib
import mmap
import shutil
import signal
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any, TypeVar

from sweeps.errors import RunnerDiedError
from sweeps.isolation.lifeline import end, spawn
from sweeps.isolation.relay import relay
from sweeps.usercode.bundle import Bundle
from sweeps.usercode.reads import Read

T = TypeVar("T")

IDLE_SECONDS = 20
"""So that a killed driver leaves nothing behind on a cluster that lives on."""
MOST_IDLE = 8
HEAVY = 512 * 2**20
"""Bytes. A runner that holds more is not handed on to another user."""

_LIBRARIES = ("OMP", "MKL", "OPENBLAS", "BLIS", "NUMBA", "NUMEXPR")
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in _LIBRARIES} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONUNBUFFERED": "1",
}


class Runner:
    """The parent's end of one runner."""

    def __init__(self, bundle: Bundle) -> None:
        self.token = bundle.token
        self.user = ""
        """Who leased it last, and so whose caches it holds."""
        self.reads: set[Read] = set()
        """All that it has read: what one cell loads, the later ones may use."""
        self.memory = 0
        self._unsent: Bundle | None = bundle
        self._scratch = Path(tempfile.gettempdir(), f"eignet-{uuid.uuid4().hex}")
        self._connection, theirs = Pipe()
        with theirs, tempfile.TemporaryFile() as shared:
            shared.truncate(8)
            self.progress = memoryview(mmap.mmap(shared.fileno(), 8)).cast("l")
            passed = (theirs.fileno(), shared.fileno())
            self.process = spawn(
                "sweeps.isolation.child",
                [*passed, self._scratch],
                _ENVIRONMENT,
                pass_fds=passed,
                stdout=relay().inlet,
                stderr=relay().inlet,
            )

    def request(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], watch: Callable[[], None]
    ) -> Iterator[Any]:
        """Yield the parts and then the result. `watch` is called often, and may raise."""
        try:
            if self._unsent:
                self._connection.send(self._unsent)
                self._unsent = None
            self._connection.send((function, arguments))
            kind = "part"
            while kind == "part":
                while not self._connection.poll(_seconds_between_looks()):
                    if self.process.poll() is not None:
                        raise EOFError
                    watch()
                kind, value, reads = self._connection.recv()
                self.reads.update(reads)
                if kind == "error":
                    break
                yield value
        except (EOFError, ConnectionError):
            raise RunnerDiedError(self._cause_of_death()) from None
        if kind == "error":
            raise value

    def ask(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function(workspace, *arguments)` in the process."""
        (result,) = self.request(function, arguments, lambda: None)
        return result  # type: ignore[no-any-return]

    def close(self) -> None:
        """End the process."""
        end(self.process)
        relay().flush()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _cause_of_death(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)  # Or our own SIGKILL would pass for the cause.
        self.close()
        code = self.process.returncode
        if code == -signal.SIGKILL:
            return "its process was killed (SIGKILL), as happens when memory runs out"
        if code < 0:
            return f"its process crashed ({signal.Signals(-code).name})"
        return f"its process exited with status {code}"


class Runners:
    """One run's runners in this process. A copy sent to a worker finds that worker's."""

    def __init__(self, key: str | None = None) -> None:
        self.key = key or uuid.uuid4().hex
        self.busy: set[Runner] = set()
        self._idle: dict[Runner, threading.Timer] = {}
        self._turn = threading.Lock()
        self._checked: set[str] = set()
        self._closed = False
        _POOLS[self.key] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _pool, (self.key,)

    @contextlib.contextmanager
    def lease(self, bundle: Bundle, user: str = "") -> Iterator[Runner]:
        """A runner for this bundle: the last one used, whose caches are warm, or a new one.

        One that another `user` has left heavy with caches is replaced.
        """
        if self._closed:
            raise CancelledError
        with self._turn:
            suited = [
                runner
                for runner in self._idle
                if runner.token == bundle.token and (runner.memory < HEAVY or runner.user == user)
            ]
            mine = [runner for runner in suited if runner is getattr(_LAST, "runner", None)]
            # Another bundle's runner makes way if it has computed, and so may hold memory.
            spent = [other for other in self._idle if other.memory or len(self._idle) > MOST_IDLE]
            runner = next(iter(mine or suited or spent), None)
            if runner:
                self._idle.pop(runner).cancel()
        if runner and (not suited or runner.process.poll() is not None):
            runner.close()
            runner = None
        runner = _LAST.runner = runner or Runner(bundle)
        runner.user = user
        self.busy.add(runner)
        try:
            yield runner
        except BaseException:
            runner.close()
            raise
        else:
            self._rest(runner)
        finally:
            self.busy.discard(runner)

    def is_first_to_check(self, bundle: Bundle) -> bool:
        """True once for each bundle."""
        with self._turn:
            is_first = bundle.token not in self._checked
            self._checked.add(bundle.token)
        return is_first

    def _rest(self, runner: Runner) -> None:
        timer = threading.Timer(IDLE_SECONDS, self._retire, [runner])
        timer.daemon = True
        with self._turn:
            self._idle[runner] = timer
        timer.start()

    def ask(
        self,
        bundle: Bundle,
        function: Callable[..., T],
        *arguments: Any,
    ) -> T:
        """Call `function(sources, *arguments)` in a runner."""
        with self.lease(bundle) as runner:
            return runner.ask(function, *arguments)

    def close(self) -> None:
        """End every runner, even in mid-cell."""
        self._closed = True
        _POOLS.pop(self.key, None)
        for runner in list(self._idle):
            self._retire(runner)
        for runner in list(self.busy):
            runner.close()

    def _retire(self, runner: Runner) -> None:
        with self._turn:
            timer = self._idle.pop(runner, None)
        if timer:
            timer.cancel()
            runner.close()


_POOLS: dict[str, Runners] = {}
_LAST = threading.local()


def _seconds_between_looks() -> float:
    """How often to look at a busy runner. Hundreds of them must leave this process some time."""
    busy = sum(len(pool.busy) for pool in list(_POOLS.values()))
    return min(max(busy / 500, 0.05), 0.5)


def _pool(key: str) -> Runners:
    return _POOLS.get(key) or Runners(key)
