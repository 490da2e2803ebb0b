"""Start-up, short commands and the workflows, as their users meet them.

The rows on real stars need FIRSTRUNG_DATA.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from denoise import COLUMNS
from timing import Timing, markdown, time_command

from firstrung.commands.workflow import workflow_folder
from firstrung.simulate.giants import simulate_giants
from firstrung.simulate.tgas import draw_stars
from firstrung.tables.write import write_table

FIRSTRUNG = Path(sys.executable).with_name("firstrung")
RUN = [FIRSTRUNG, "run", "--cores", 2]
DATA = Path(os.environ.get("FIRSTRUNG_DATA", "resources")).absolute()
REAL_GIANTS = DATA / "giants/Gaia_DR3_Field_Giants_Feb_15_2023_Referee_Response"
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


def imports(*modules, repeats=7, **options):
    """The time to start Python and import the modules, with no work done."""
    command = [sys.executable, "-c", f"import {', '.join(modules)}"]
    return fastest(command, repeats, **options)[0]


def start_up():
    bare = fastest([sys.executable, "-c", ""], 20)[0]
    shown = fastest([FIRSTRUNG, "--help"], 20)
    yield at_most("Start-up", "`firstrung --help`", shown, "bare Python", bare, 10)


def tip_command(folder):
    loading = imports("firstrung.cli", "firstrung.tip.field.verdict")
    if REAL_GIANTS.exists():
        command = [FIRSTRUNG, "tip", REAL_GIANTS, "--mag-range", 8, 11.7]
        for case, more in (("β fixed", ["--fix", "beta=0.321"]), ("all free", [])):
            warm = fastest(command + more, 7)
            case = f"the real giants, {case}, with the populations beside"
            yield at_most("`firstrung tip`", case, warm, "its imports", loading, 10)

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


def denoise_command(folder):
    table, name = folder / "stars.csv", "`firstrung denoise`"
    write_table(draw_stars(14_000, seed=7, dust=False)[COLUMNS], table)
    command = [FIRSTRUNG, "denoise", table, "--out", folder / "distances.csv"]
    loading = imports("firstrung.cli", "firstrung.denoise.pipeline")
    yield at_most(name, "14,000 stars", fastest(command, 4), "its imports", loading, 2)
    seconds, peak = fastest([*command, "--figure", folder / "distances.png"], 2)
    yield Timing(name, "14,000 stars, figure", seconds, peak_mb=peak)


def job_seconds(folder):
    """The time of each job, by its rule and its log, from Snakemake's records."""
    jobs = {}
    for path in (folder / ".snakemake" / "metadata").rglob("*"):
        if path.is_file():
            record = json.loads(path.read_text())
            jobs[record["rule"], *record["log"]] = (
                record["endtime"] - record["starttime"]
            )
    return jobs


def warm_run(name, folder, options, limit, environment):
    """A whole run, against what its jobs' imports alone take on the two cores."""
    folder.mkdir()
    seconds, peak = time_command([*RUN, *options], cwd=folder, env=environment)
    jobs = Counter(rule for rule, *log in job_seconds(folder) if log)
    scripts = workflow_folder() / "scripts"
    floor = sum(
        count * imports("snakemake.iocontainers", rule, repeats=1, cwd=scripts) / 2
        for rule, count in jobs.items()
    )
    against, goal = f"the imports of its {jobs.total()} jobs", f"about {limit} s"
    verdict = goal, seconds <= 1.1 * limit, peak
    return Timing(name, "warm", seconds, seconds / floor, against, *verdict)


def workflows(folder):
    name, cold, warm = "Default workflow", folder / "cold", folder / "warm"
    kernels = {"NUMBA_CACHE_DIR": str(folder / "workflow-kernels")}
    environment = os.environ | kernels | {"FIRSTRUNG_DATA": str(DATA)}
    cold.mkdir()
    seconds, peak = time_command(RUN, cwd=cold, env=environment)
    yield Timing(name, "with compilation", seconds, peak_mb=peak)
    yield warm_run(name, warm, [], 40, environment)
    seconds, peak = time_command(RUN, cwd=warm, env=environment)
    yield Timing(name, "nothing to do", seconds, peak_mb=peak)
    if REAL_GIANTS.exists():
        # Its second density law is all that the default run has not compiled.
        law = ["--mag-range", 8, 11.7, "--density", "two-component"]
        time_command([FIRSTRUNG, "tip", REAL_GIANTS, *law], env=environment)
        options = ["--configfile", "config/published.yaml"]
        yield warm_run("Published workflow", folder / "real", options, 100, environment)

    times = Counter()
    for (rule, *_), seconds in job_seconds(warm).items():
        times[rule] += seconds
    for rule, fits in FIGURES.items():
        shown = sum(times[fit] for fit in fits)
        yield at_most("Figures", f"`{rule}`", (times[rule], None), "its fits", shown, 1)


def measure() -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        parts = tip_command, denoise_command, workflows
        return [*start_up(), *(row for part in parts for row in part(Path(folder)))]


if __name__ == "__main__":
    print(markdown(measure()))
