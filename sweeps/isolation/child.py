"""The main loop of a runner: call what the parent sends, in the user's workspace."""

from __future__ import annotations

import inspect
import mmap
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from sweeps.errors import InputError
from sweeps.isolation.lifeline import hold
from sweeps.usercode.workspace import Workspace


def serve(connection: Connection, progress: memoryview, scratch: Path) -> None:
    """Answer each request with its result. A generator also gets `progress`, and sends parts."""
    workspace = Workspace(connection.recv(), scratch)
    while True:
        function, arguments = connection.recv()
        try:
            if inspect.isgeneratorfunction(function):
                for part in function(workspace, progress, *arguments):
                    connection.send(("part", part, workspace.reads.report()))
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
    channel, shared, folder = sys.argv[1:]
    del sys.argv[1:]
    try:
        serve(
            Connection(int(channel)), memoryview(mmap.mmap(int(shared), 8)).cast("l"), Path(folder)
        )
    except (EOFError, ConnectionError):
        sys.exit()
