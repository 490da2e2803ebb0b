"""How kernels are compiled, and cached safely between processes."""

import fcntl
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import UserProvidedCacheLocator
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
    one process compiles while the others wait. Within it, numba keeps a version for
    each model of CPU. With nowhere to write, or no locks there, each process compiles
    for itself.
    """
    dispatcher = numba.njit(**_OPTIONS)(function)
    lock = _folder(inspect.getfile(function)) / f"{function.__name__}.lock"
    if not _can_lock(lock):
        return dispatcher

    config: Any = numba.config
    usual = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{__name__}._Locator"
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # The lock can be written, but its folder cannot.
        return dispatcher
    finally:
        config.CACHE_LOCATOR_CLASSES = usual
    compile_unlocked = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        lock.parent.mkdir(parents=True, exist_ok=True)  # The cache may be wiped.
        with lock.open("a") as handle:
            fcntl.flock(handle, fcntl.LOCK_EX)
            return compile_unlocked(signature)

    dispatcher.compile = compile_alone
    return dispatcher


@cache
def _folder(source: str) -> Path:
    """It does not depend on where the code is installed, so installations share it."""
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("firstrung")
    return Path(root, f"numba-{numba.__version__}", digest(Path(source)))


def _can_lock(lock: Path) -> bool:
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        with lock.open("a") as handle, suppress(BlockingIOError):
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


class _Locator(UserProvidedCacheLocator):
    """Tells numba where a kernel is cached."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        super().__init__(function, source)
        self.folder = _folder(source)

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> Any:
        locator = cls(function, source)
        return locator if os.access(locator.folder, os.W_OK) else None

    def get_cache_path(self) -> str:
        return str(self.folder)
