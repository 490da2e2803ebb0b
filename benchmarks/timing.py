"""What every benchmark is made from."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """One line of the table. `ratio` is against `against`, timed in the same run."""

    feature: str
    case: str
    seconds: float
    ratio: float | None = None
    against: str = ""
    target: str = ""
    met: bool | None = None
    peak_mb: float | None = None


def best_of(
    function: Callable[[], object],
    repeats: int = 5,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The shortest time of several calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def multiplication_rate(dtype: str, *, alone: bool = False) -> float:
    """Multiply-adds a second on all cores, as BLAS reaches with its own best kernel.

    `alone` gives those of one thread, in a second of processor time.
    """
    clock = "time.process_time" if alone else "time.perf_counter"
    code = (
        "import time, timeit, numpy; "
        f"matrix = numpy.ones((2048, 2048), '{dtype}'); "
        f"times = timeit.repeat(lambda: matrix @ matrix, number=1, timer={clock}); "
        "print(2048**3 / min(times))"
    )
    free = {name: v for name, v in os.environ.items() if "OPENBLAS" not in name}
    free |= {"OPENBLAS_NUM_THREADS": "1"} if alone else {}
    return float(subprocess.check_output([sys.executable, "-c", code], env=free))


# A child inherits its parent's peak memory, so a small process must stand in between.
_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.check_call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
"""


def time_command(command: Sequence[object], **options: object) -> tuple[float, float]:
    """Wall time in seconds, and peak memory in MB of the largest process."""
    words = [sys.executable, "-S", "-c", _GO_BETWEEN, *map(str, command)]
    seconds, peak = map(float, subprocess.check_output(words, **options).split())
    return seconds, peak


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Run the library's kernels on `count` threads."""
    before = dict(os.environ)
    os.environ["NUMBA_NUM_THREADS"] = str(count)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def markdown(timings: Sequence[Timing]) -> str:
    lines = [
        "| Feature | Case | Time | Peak MB | Ratio | Target |",
        "|---|---|--:|--:|---|---|",
    ]
    for timing in timings:
        memory = f"{timing.peak_mb:,.0f}" if timing.peak_mb else ""
        ratio = f"{_figure(timing.ratio)} × {timing.against}" if timing.ratio else ""
        verdict = {True: ": met", False: ": **missed**", None: ""}[timing.met]
        cells = [timing.feature, timing.case, _duration(timing.seconds), memory, ratio]
        lines.append(f"| {' | '.join(cells)} | {timing.target}{verdict} |")
    return "\n".join(lines)


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{_figure(seconds / size)} {unit}"
    return f"{_figure(seconds / 1e-9)} ns"
