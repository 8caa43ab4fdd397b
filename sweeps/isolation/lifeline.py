"""Child processes that end with their parent, however it ends."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any


def spawn(
    module: str, arguments: Sequence[object], env: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Run a module that calls `hold`. Ctrl-C does not reach it, nor can the folder hide ours."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        stdin=subprocess.PIPE,
        env=os.environ | dict(env),
        start_new_session=True,
        **options,
    )


def hold() -> None:
    """Have the kernel end our process group when the parent's end of standard input closes.

    A watching thread would not do, since compiled code can keep the interpreter's lock for ever.
    """
    line = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform != "linux":  # Only there is SIGIO fatal by default.
        signal.signal(signal.SIGIO, lambda *_: os.killpg(0, signal.SIGKILL))
    fcntl.fcntl(line, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(line, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([line], [], [], 0)[0]:
        sys.exit("the parent process has gone")


def end(process: subprocess.Popen[bytes]) -> None:
    """Kill a spawned process, and whatever it started."""
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    for pipe in (process.stdin, process.stdout):
        if pipe:
            pipe.close()
