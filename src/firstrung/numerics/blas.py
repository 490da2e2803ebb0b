"""Keeping linear algebra from starting threads of its own."""

from contextlib import AbstractContextManager
from functools import cache

import numpy  # noqa: F401  Its library must be loaded before it can be found.
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)


def plain_blas() -> AbstractContextManager[object]:
    """Small products are quicker on one thread, and `thread_map` has the others."""
    return _libraries().limit(limits=1, user_api="blas")
