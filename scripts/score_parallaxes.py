"""Score the posteriors against later parallaxes, which no fit has seen."""

from _job import Job

from firstrung.denoise.validation import SCORED_COLUMNS, match_later, read_later, score
from firstrung.report.comparisons.denoise import compare_accuracy
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    posteriors = read_stars(job.input["posteriors"], SCORED_COLUMNS)
    simulated = bool(posteriors.attrs.get("simulated"))
    later = read_later(job.input["later"], job.settings["columns"])
    matched = match_later(posteriors, later, job.input["later"])
    scores = score(matched, job.settings["scale_length"])
    write_table(scores.round(4).assign(simulated=simulated), job.output["scores"])
    rows = compare_accuracy(scores, job.wildcards["catalogue"], simulated=simulated)
    write_comparisons(rows, job.output["comparisons"])
