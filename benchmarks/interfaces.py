"""Start-up, `firstrung tip` and the default workflow, as their users meet them."""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import Timing, markdown, time_command

from firstrung.simulate.giants import simulate_giants
from firstrung.tables.write import write_table

FIRSTRUNG = Path(sys.executable).with_name("firstrung")
LIBRARIES = "import click, numba, numpy, pandas, pyarrow.csv, scipy.optimize"
REAL_GIANTS = "giants/Gaia_DR3_Field_Giants_Feb_15_2023_Referee_Response"
# Each rule that draws, and the rules whose results it shows.
FIGURES = {
    "plot_tip": ["fit_field"],
    "plot_galaxies": ["fit_galaxy"],
    "plot_calibration": ["recover_mocks", "calibrate_tip", "profile_tip"],
    "plot_anderson": ["iterate_dust"],
    "plot_catalogue": ["fit_prior", "iterate_dust"],
}


def fastest(command, repeats, **options):
    return min(time_command(command, **options) for _ in range(repeats))


def at_most(feature, case, measured, against, seconds, limit):
    ratio = measured[0] / seconds
    goal = (f"at most {limit}×", ratio <= limit)
    return Timing(feature, case, measured[0], ratio, against, *goal, measured[1])


def start_up():
    bare = fastest([sys.executable, "-c", ""], 20)[0]
    shown = fastest([FIRSTRUNG, "--help"], 20)
    yield at_most("Start-up", "`firstrung --help`", shown, "bare Python", bare, 10)


def tip_command(folder):
    real = Path(os.environ.get("FIRSTRUNG_DATA", "resources"), REAL_GIANTS)
    imports = fastest([sys.executable, "-c", LIBRARIES], 7)[0]
    if real.exists():
        command = [FIRSTRUNG, "tip", real, "--mag-range", 8, 11.7]
        for case, more in (("β fixed", ["--fix", "beta=0.321"]), ("all free", [])):
            warm = fastest(command + more, 7)
            case = f"the real giants, {case}, with the populations beside"
            yield at_most("`firstrung tip`", case, warm, "its imports", imports, 10)

    table = folder / "giants.parquet"
    cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    for count, case, more, options in [
        (400, "", [], {}),
        (4000, "", [], {}),
        (4000, ", first run, with compilation", [], {"env": cold}),
        (4000, ", with mocks and figure", ["--figure", folder / "tip.png"], {}),
        (40_000, "", [], {}),
    ]:
        write_table(simulate_giants(count, seed=count), table)
        seconds, peak = time_command([FIRSTRUNG, "tip", table, *more], **options)
        yield Timing("`firstrung tip`", f"{count:,} stars{case}", seconds, peak_mb=peak)


def rule_seconds(folder):
    """The time of each rule's jobs, from Snakemake's records."""
    jobs = {}
    for path in (folder / ".snakemake" / "metadata").rglob("*"):
        if path.is_file():
            record = json.loads(path.read_text())
            jobs[record["rule"], *record["log"]] = (
                record["endtime"] - record["starttime"]
            )
    return sum((Counter({job[0]: time}) for job, time in jobs.items()), Counter())


def workflow(folder):
    command = [FIRSTRUNG, "run", "--cores", 2]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "workflow-kernels")}
    for name, case, limit in (("cold", "with compilation", 180), ("warm", "warm", 90)):
        (folder / name).mkdir()
        seconds, peak = time_command(command, cwd=folder / name, env=environment)
        goal = {"target": f"{limit} s", "met": seconds <= limit}
        yield Timing("Default workflow", case, seconds, peak_mb=peak, **goal)
    seconds, peak = time_command(command, cwd=folder / "warm", env=environment)
    yield Timing("Default workflow", "nothing to do", seconds, peak_mb=peak)
    times = rule_seconds(folder / "warm")
    for rule, fits in FIGURES.items():
        shown = sum(times[fit] for fit in fits)
        yield at_most("Figures", f"`{rule}`", (times[rule], None), "its fits", shown, 1)


def measure() -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        return [*start_up(), *tip_command(Path(folder)), *workflow(Path(folder))]


if __name__ == "__main__":
    print(markdown(measure()))
