"""How kernels are compiled, and cached safely between processes."""

import fcntl
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

from firstrung.sources import digest

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},
    "nogil": True,
}
INLINE_OPTIONS: Any = _OPTIONS | {"forceinline": True}


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper that kernels call, and that becomes part of their loops."""
    return numba.njit(**INLINE_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It may call `inline` helpers only.

    Numba's own cache misses edits to helpers in other files, and processes that fill
    it at once can corrupt it. So the folder is named for all the code concerned, and
    one process compiles while the others wait. With nowhere to write, each process
    compiles for itself.
    """
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("firstrung")
    folder = Path(root, digest(Path(inspect.getfile(function))))
    lock = folder / f"{function.__name__}.lock"
    dispatcher = numba.njit(**_OPTIONS)(function)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.touch()
    except OSError:
        return dispatcher

    usual = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    try:
        dispatcher.enable_caching()
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]
    compile_unlocked = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        with lock.open("a") as handle:
            with suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.flock(handle, fcntl.LOCK_EX)
            return compile_unlocked(signature)

    dispatcher.compile = compile_alone
    return dispatcher
