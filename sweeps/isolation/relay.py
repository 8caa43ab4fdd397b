"""What runners print, passed on to our standard error.

If they wrote there themselves, every cell that prints would fail once nobody listens, as after
`eignet run 2>&1 | head`.
"""

from __future__ import annotations

import contextlib
import os
import selectors
import threading

_PIPE_BYTES = 2**20
"""At least what a pipe holds."""


class Relay:
    """A pipe that all runners of this process write to, and a thread that empties it."""

    def __init__(self) -> None:
        self._outlet, self.inlet = os.pipe()
        os.set_blocking(self._outlet, False)
        self._turn = threading.Lock()
        threading.Thread(target=self._follow, name="relay", daemon=True).start()

    def flush(self) -> None:
        """Pass on what has been printed so far, or drop it if it cannot be written."""
        with self._turn, contextlib.suppress(OSError):
            text = os.read(self._outlet, _PIPE_BYTES)
            while text:
                text = text[os.write(2, text) :]

    def _follow(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._outlet, selectors.EVENT_READ)
            while True:
                selector.select()
                self.flush()


_RELAYS: dict[int, Relay] = {}
_MAKING = threading.Lock()


def relay() -> Relay:
    """The relay of this process. A forked one needs its own, since threads do not survive."""
    with _MAKING:
        if os.getpid() not in _RELAYS:
            _RELAYS[os.getpid()] = Relay()
        return _RELAYS[os.getpid()]
