"""Independent pieces of work on every core, with results that do not depend on the threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_NAME = "eignet-sum"


def thread_count() -> int:
    """The cores that this process may use, or `OMP_NUM_THREADS` if that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(min(cores or 1, int(limit) if limit.isdigit() else cores or 1), 1)


def in_order(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
    """Like `map`, on several threads. Only a few pieces are taken ahead of their results.

    A call from within a piece stays on that piece's thread.
    """
    count = thread_count()
    if count == 1 or threading.current_thread().name.startswith(_NAME):
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(count, _NAME) as pool:
        begun: deque[Future[Result]] = deque()
        for piece in pieces:
            begun.append(pool.submit(work, piece))
            if len(begun) > count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
