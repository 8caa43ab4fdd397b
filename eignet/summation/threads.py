"""Independent pieces of work on every core, with results that do not depend on the threads.

Rounding depends on how a sum is cut, so only its sizes decide that. One thread takes the same
pieces as many do, and their results are added in the same order.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# A shorter piece would not repay the waking of a thread.
_LEAST_SECONDS = 4e-4
_MOST_PIECES = 256

_within_piece = ContextVar("within_piece", default=False)


def thread_count() -> int:
    """The cores that this process may use, or `OMP_NUM_THREADS` if that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(min(cores or 1, int(limit) if limit.isdecimal() else cores or 1), 1)


def piece_count(seconds: float) -> int:
    """Into how many pieces to cut work that takes about so long on one core: a power of two."""
    affordable = seconds / _LEAST_SECONDS
    if affordable < 2:
        return 1
    # Longer work gets both more pieces and longer ones, so that their overhead vanishes.
    return 1 << int(math.log2(min(math.sqrt(2 * affordable), _MOST_PIECES)))


def share_count(seconds: float) -> int:
    """The same for work whose result does not depend on the cut. One thread takes it whole."""
    count = piece_count(seconds)
    return count if count > 1 and _threads_at_hand() > 1 else 1


def slices(length: int, count: int, multiple: int = 1) -> list[slice]:
    """Cut range(length) evenly into at most `count` slices, which start at a `multiple`."""
    if count <= 1:
        return [slice(0, length)]
    units = -(-length // multiple)
    count = max(min(count, units), 1)
    ends = [min(units * i // count * multiple, length) for i in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(ends)]


def map_all(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Like `list(map(…))`, on several threads, among them the caller's.

    As on one thread, the error of the first piece that fails is raised. A call from within a piece
    stays on that piece's thread.
    """
    if len(pieces) < 2 or (count := _threads_at_hand()) == 1:
        return [work(piece) for piece in pieces]
    results: list[Any] = [None] * len(pieces)
    errors: dict[int, Exception] = {}
    waiting, lock = deque(range(len(pieces))), threading.Lock()

    def take() -> int | None:
        with lock:
            return waiting.popleft() if waiting and not errors else None

    def work_through() -> None:
        while (index := take()) is not None:
            try:
                results[index] = work(pieces[index])
            except Exception as error:
                errors[index] = error

    helpers = []
    try:
        helpers = [_begin(count, work_through) for _ in range(min(count, len(pieces)) - 1)]
        _as_piece(work_through)()
    finally:
        with lock:
            waiting.clear()  # After Ctrl-C, the other threads only finish their current pieces.
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        raise errors[min(errors)]
    return results


def in_order(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
    """Like `map`, on several threads. Only a few pieces are taken ahead of their results.

    A call from within a piece stays on that piece's thread.
    """
    if (count := _threads_at_hand()) == 1:
        yield from map(work, pieces)
        return
    begun: deque[Future[Result]] = deque()
    try:
        for piece in pieces:
            begun.append(_begin(count, work, piece))
            if len(begun) > count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        for future in begun:
            future.cancel()


def _threads_at_hand() -> int:
    # Once the main thread has ended, as in an `atexit` function, Python's pools take no more work.
    return 1 if _within_piece.get() or not threading.main_thread().is_alive() else thread_count()


def _as_piece(work: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Bind the work to a copy of the caller's context, which holds NumPy's `errstate` too."""
    context = copy_context()
    context.run(_within_piece.set, True)
    return lambda: context.run(work, *arguments)


def _begin(threads: int, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
    return _pool(threads).submit(_as_piece(work, *arguments))


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    """Threads start when first needed, and are then kept."""
    return ThreadPoolExecutor(threads, "eignet-sum")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child has none of the threads.
