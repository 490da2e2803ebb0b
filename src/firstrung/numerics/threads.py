"""Sharing work among threads. Kernels release the GIL, so plain threads suffice."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_state = threading.local()


def thread_count() -> int:
    """NUMBA_NUM_THREADS, else OMP_NUM_THREADS, else the cores this process may use."""
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if os.environ.get(name, "").isdigit():
            return max(1, int(os.environ[name]))
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """`[function(item) for item in items]`, on all threads.

    Results keep their order, so a sum over fixed chunks does not depend on the number
    of threads. A call from within another runs serially.
    """
    tasks = list(items)
    threads = min(thread_count(), len(tasks))
    if threads <= 1 or getattr(_state, "busy", False):
        return [function(item) for item in tasks]

    waiting = list(enumerate(tasks))[::-1]
    results: dict[int, Result] = {}

    def work() -> None:
        _state.busy = True
        try:
            while (task := _take(waiting)) is not None:
                results[task[0]] = function(task[1])
        finally:
            waiting.clear()  # After an error or an interrupt the others stop too.
            _state.busy = False

    pool = _pool(thread_count() - 1, os.getpid())
    others = [pool.submit(work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        for other in others:
            if not other.cancel():
                other.result()
    return [results[index] for index in range(len(tasks))]


def _take(waiting: list[Item]) -> Item | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(workers)
