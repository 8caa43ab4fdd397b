"""The main loop of a runner: call what the parent sends, in the user's workspace."""

from __future__ import annotations

import gc
import inspect
import mmap
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from sweeps.errors import InputError
from sweeps.isolation.lifeline import hold
from sweeps.usercode.workspace import Workspace

_USUAL_THRESHOLDS = gc.get_threshold()
_THRESHOLD_WHILE_IMPORTING = 100_000
"""Until its first results, a runner mostly imports, which makes many objects and no garbage."""


def serve(connection: Connection, progress: memoryview, scratch: Path) -> None:
    """Answer each request with its result. A generator also gets `progress`, and sends parts."""
    bundle = connection.recv()
    if bundle.references:  # A user's code may need its garbage collected from the start.
        gc.set_threshold(*_USUAL_THRESHOLDS)
    workspace = Workspace(bundle, scratch)
    while True:
        function, arguments = connection.recv()
        try:
            if inspect.isgeneratorfunction(function):
                for part in function(workspace, progress, *arguments):
                    connection.send(("part", part, workspace.reads.report()))
                    gc.set_threshold(*_USUAL_THRESHOLDS)
                answer: tuple[str, object] = ("result", None)
            else:
                answer = ("result", function(workspace, *arguments))
        except InputError as error:
            answer = ("error", error)
        except BaseException as error:
            # Plain, because the parent could not unpickle a class of the user's.
            failure = RuntimeError(workspace.explain(error))
            failure.add_note(workspace.traceback_of(error))
            answer = ("error", failure)
        connection.send((*answer, workspace.reads.report()))


if __name__ == "__main__":
    hold()
    gc.set_threshold(_THRESHOLD_WHILE_IMPORTING)
    channel, shared, folder = sys.argv[1:]
    del sys.argv[1:]
    try:
        serve(
            Connection(int(channel)), memoryview(mmap.mmap(int(shared), 8)).cast("l"), Path(folder)
        )
    except (EOFError, ConnectionError):
        sys.exit()
