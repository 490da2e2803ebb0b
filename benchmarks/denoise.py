"""De-noising, in Python and with `firstrung denoise`.

python benchmarks/denoise.py [--tenfold]    # the option adds 14 million stars
"""

import sys
import tempfile
from pathlib import Path

from timing import Timing, best_of, markdown, threads, time_command

from firstrung import apply_prior, fit_prior, posterior_pdf
from firstrung.denoise.posterior.summaries import paper_grid
from firstrung.numerics.threads import thread_count
from firstrung.simulate.tgas import draw_stars
from firstrung.tables.write import write_chunks, write_table

STARS = 1_400_000
COLUMNS = ["source_id", "ra", "dec", "parallax", "parallax_error", "pmra", "pmdec"]
COLUMNS += ["mag", "mag_error", "colour", "colour_error"]


def measure(tenfold: bool = False) -> list[Timing]:
    stars = draw_stars(STARS, seed=7, dust=False)[COLUMNS]
    return _posteriors(stars) + _commands(stars, tenfold)


def _posteriors(stars) -> list[Timing]:
    prior, few = fit_prior(stars), stars[:20_000]
    calls = {
        "fit_prior": lambda: fit_prior(stars),
        "fit_prior, paper": lambda: fit_prior(stars, paper=True),
        "moments, 10 quantiles, flags": lambda: apply_prior(stars, prior),
    }
    name = "De-noising in Python, per star"
    times = {case: best_of(call, 1) / len(stars) for case, call in calls.items()}
    pdf = best_of(lambda: posterior_pdf(few, prior, paper_grid()), 2) / len(few)
    timings = [Timing(name, case, time) for case, time in times.items()]
    timings.append(Timing(name, "PDF on 1,000 points", pdf))
    if thread_count() > 1:
        with threads(1):
            alone = best_of(lambda: apply_prior(stars, prior), 1)
        with threads(2):
            paired = best_of(lambda: apply_prior(stars, prior), 2)
        gain = alone / paired
        verdict = ("faster than one", "1.8", gain >= 1.8)
        timings.append(
            Timing(name, "posteriors, two threads", paired / STARS, gain, *verdict)
        )
    return timings


def _commands(stars, tenfold: bool) -> list[Timing]:
    name = "firstrung denoise"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def run(table: str, *options: object) -> tuple[float, float]:
            out = folder / f"out{Path(table).suffix}"
            program = Path(sys.executable).with_name("firstrung")
            return time_command(
                [program, "denoise", folder / table, "--out", out, *options]
            )

        for table in ("usual.parquet", "usual.csv"):
            write_table(stars, folder / table)
        timings = []
        prior = folder / "prior.json"
        cases = {
            "Parquet": ["usual.parquet", "--save-prior", prior],
            "CSV": ["usual.csv"],
            "--prior": ["usual.parquet", "--prior", prior],
            "--paper": ["usual.parquet", "--paper"],
        }
        usual = {case: run(*arguments) for case, arguments in cases.items()}
        for case, (time, peak) in usual.items():
            verdict = {"target": "14 s, 2 GB", "met": time <= 14 and peak < 2000}
            timings.append(
                Timing(name, f"1.4 million, {case}", time, peak_mb=peak, **verdict)
            )
        if tenfold:
            chunks = (draw_stars(STARS, seed=s, dust=False)[COLUMNS] for s in range(10))
            write_chunks(chunks, folder / "tenfold.parquet")
            for case, options in {"Parquet": [], "--prior": ["--prior", prior]}.items():
                time, peak = run("tenfold.parquet", *options)
                ratio = time / usual[case][0]
                verdict = ("1.4 million", "11, 4 GB", ratio <= 11 and peak < 4000, peak)
                timings.append(
                    Timing(name, f"14 million, {case}", time, ratio, *verdict)
                )
    return timings


if __name__ == "__main__":
    print(markdown(measure(tenfold="--tenfold" in sys.argv)))
