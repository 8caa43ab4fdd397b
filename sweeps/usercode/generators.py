"""The random generators that a runner's cells share, and that each cell must find seeded anew."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import PurePath
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from sweeps.usercode.reachable import reachable


class Controls(NamedTuple):
    """How to seed one generator, and how to get and set its state."""

    seed: Callable[[int], object]
    get_state: Callable[[], Any]
    set_state: Callable[[Any], object]


class SharedGenerators:
    """Python's, NumPy's and PyTorch's global generators, and those that a user's modules keep."""

    def __init__(self) -> None:
        self._controls = {"random": _of_python(random), "numpy": _of_old_numpy(np.random)}
        self._adopted: list[object] = [random._inst, np.random.mtrand._rand]
        self._as_imported: dict[str, Any] = {}
        self._key: str | None = None
        self._were_used = False
        self.seed(None)

    def seed(self, key: str | None) -> None:
        """Start every generator on a stream of its own, which depends on the key alone.

        Without a key, they are as loading the user's modules left them.
        """
        self._key = key
        for name in self._controls:
            self._seed(name)

    def adopt_torch(self) -> None:
        """Take charge of PyTorch's generator, once it is imported."""
        torch = sys.modules["torch"]
        if hasattr(torch, "default_generator"):
            self._adopted.append(torch.default_generator)
            controls = _of_torch(torch.default_generator)
            self._controls["torch"] = controls._replace(seed=torch.manual_seed)  # GPUs too.
            self._seed("torch")

    def adopt_from(self, module: ModuleType) -> None:
        """Take charge of a module's own generators, as in `rng = default_rng(42)`."""
        file = PurePath(module.__file__ or "").name
        for variable, value in reachable(module):
            controls = _controls_of(value)
            if controls and not any(value is known for known in self._adopted):
                self._adopted.append(value)
                name = f"{file}:{variable}"
                while name in self._controls:
                    name += "'"
                self._controls[name] = controls

    @contextlib.contextmanager
    def set_aside(self) -> Iterator[None]:
        """Give a module that is being loaded fixed streams, and hide from a cell what it drew."""
        key, states = self._key, self._states()
        self.seed(None)
        try:
            yield
        finally:
            if key is None:
                self._as_imported = self._states()
            else:
                self._as_imported = self._states() | self._as_imported
                self.seed(key)
                for name, state in states.items():
                    self._controls[name].set_state(state)

    def were_used(self) -> bool:
        """Whether this call or an earlier one found that a cell had drawn or seeded."""
        if not self._were_used:
            now = pickle.dumps(self._states())
            self.seed(self._key)
            self._were_used = now != pickle.dumps(self._states())
        return self._were_used

    def _states(self) -> dict[str, Any]:
        return {name: controls.get_state() for name, controls in self._controls.items()}

    def _seed(self, name: str) -> None:
        if self._key is None and name in self._as_imported:
            self._controls[name].set_state(self._as_imported[name])
            return
        # Stored results depend on this recipe, so it never changes.
        digest = hashlib.blake2b(f"{name}|{self._key}".encode(), digest_size=8).digest()
        self._controls[name].seed(int.from_bytes(digest, "little"))


def _controls_of(value: object) -> Controls | None:
    # By type, since `isinstance` would wake a lazy proxy.
    kind = type(value)
    if issubclass(kind, np.random.Generator):
        return _of_numpy(value)
    if issubclass(kind, np.random.RandomState):
        return _of_old_numpy(value)
    if kind is random.Random:
        return _of_python(value)
    if kind is getattr(sys.modules.get("torch"), "Generator", None):
        return _of_torch(value)
    return None


def _of_python(generator: Any) -> Controls:
    return Controls(generator.seed, generator.getstate, generator.setstate)


def _of_numpy(generator: Any) -> Controls:
    # As pickle takes it, the state includes the seed sequence that `spawn` and SciPy draw on.
    bits = generator.bit_generator
    return Controls(
        lambda seed: bits.__setstate__(type(bits)(seed).__getstate__()),
        lambda: copy.deepcopy(bits.__getstate__()),
        lambda state: bits.__setstate__(copy.deepcopy(state)),
    )


def _of_old_numpy(generator: Any) -> Controls:
    def seed(number: int) -> None:
        bits = getattr(generator, "_bit_generator", None)
        if bits is None or isinstance(bits, np.random.MT19937):
            generator.seed(divmod(number, 2**32))
        else:  # A RandomState can seed no other kind itself.
            generator.set_state(np.random.RandomState(type(bits)(number)).get_state(legacy=False))

    return Controls(seed, lambda: generator.get_state(legacy=False), generator.set_state)


def _of_torch(generator: Any) -> Controls:
    torch = sys.modules["torch"]
    return Controls(
        generator.manual_seed,
        lambda: generator.get_state().numpy(),
        lambda state: generator.set_state(torch.from_numpy(state)),
    )
