"""Compile with numba, and keep the machine code on disk without ever serving a wrong version.

numba's own cache has three faults that matter to a pool of workers. It looks only at the file
that defines a function, so it goes stale when a callee or a constant elsewhere changes. It numbers
a function's versions in a shared index, so two processes can write different versions under one
number. And it raises on import when no folder can be written.
"""

import hashlib
import inspect
import pickle
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

F = TypeVar("F", bound=Callable[..., Any])

_SUMMATION = Path(__file__).parent
_LONGEST_WAIT = 20
"""Seconds, for another process to compile a function. It may have been suspended."""


@overload
def compiled(function: F, /, **options: Any) -> F: ...
@overload
def compiled(**options: Any) -> Callable[[F], F]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """Like `numba.njit`, bare or with options, but cached safely and free of the GIL.

    Division by zero follows NumPy. A closure is compiled once for each value of its variables,
    which must be plain values or other compiled functions.
    """
    if function is None:
        return partial(compiled, **options)
    dispatcher = _dispatcher(function, options)
    # numba raises RuntimeError when neither the install nor the user's cache can be written.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
        dispatcher.compile = dispatcher._cache.taking_turns()(dispatcher.compile)
    return dispatcher


def hot_loop(function: F) -> F:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    return compiled(function, _nrt=False)


def inlined(function: F) -> F:
    """Compile a part of a hot loop, to be merged into its callers. Python cannot call it."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(F, _dispatcher(function, options))


def _dispatcher(function: Any, options: dict[str, Any]) -> Any:
    if function.__closure__:
        # Symbols are named after the function and a per-process count, so two closures that were
        # cached by different processes could otherwise be linked in each other's place.
        values = [cell.cell_contents for cell in function.__closure__]
        function.__qualname__ += "_" + _digest([getattr(v, "__qualname__", v) for v in values])
    defaults = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Any, numba.jit)(**(defaults | options))(function)


class _Cache(FunctionCache):
    """numba's choice of folder and its serialisation, with one self-contained file a version."""

    def __init__(self, function: Callable[..., Any]) -> None:
        FunctionCache.__init__(self, function)
        self._source = Path(inspect.getfile(function))
        self._has_turn = False
        self._stem = f"{self._source.stem}.{_digest(function.__qualname__)}"
        self._stamp = _digest([numba.__version__, _sources_seen_by(self._source)])

    def _path(self, signature: Any, codegen: Any) -> Path:
        version = _digest([str(signature), codegen.magic_tuple(), self._impl.filename_base])
        return Path(self.cache_path, f"{self._stem}.{self._stamp}.{version}.nbc")

    @contextmanager
    def taking_turns(self) -> Iterator[None]:
        """Wait while another process compiles this function, and so find it in the cache."""
        # numba's lock comes first, as it does when a caller's compilation reaches this function.
        with global_compiler_lock, ExitStack() as stack:
            if not self._has_turn:  # A function may call itself.
                self._has_turn = True
                stack.callback(setattr, self, "_has_turn", False)
                with suppress(OSError, ImportError):
                    turn = Path(self.cache_path, f"{self._stem}.{self._stamp}.lock")
                    _lock(stack.enter_context(turn.open("a")))
            yield

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            payload = pickle.loads(self._path(sig, target_context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return self._impl.rebuild(target_context, payload)

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        path = self._path(sig, data.codegen)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            draft.write_bytes(dumps(self._impl.reduce(data)))
            draft.replace(path)
            for other in path.parent.glob(f"{self._stem}.*"):
                if self._stamp not in other.name:
                    other.unlink()


def _lock(file: IO[str]) -> None:
    import fcntl  # Windows has none, and there each process compiles for itself.

    deadline = time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.01)


def _sources_seen_by(source: Path) -> str:
    """Digest every file from which the functions in `source` can take code or constants."""
    # This folder imports only the names of types from the rest of the package.
    root = source.parent
    while root != _SUMMATION and (root.parent / "__init__.py").exists():
        root = root.parent
    return _digest_tree(root, "**/*.py" if (root / "__init__.py").exists() else "*.py")


@cache
def _digest_tree(root: Path, pattern: str) -> str:
    return _digest([path.read_bytes() for path in sorted(root.glob(pattern))])


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
