"""Score the posteriors against later parallaxes, which no fit has seen."""

from _log import start_log

from firstrung.denoise.validation import SCORED_COLUMNS, match_later, read_later, score
from firstrung.report.comparisons.denoise import compare_accuracy
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    posteriors = read_stars(snakemake.input.posteriors, SCORED_COLUMNS)
    simulated = bool(posteriors.attrs.get("simulated"))
    later = read_later(snakemake.input.later, snakemake.params.columns)
    matched = match_later(posteriors, later, snakemake.input.later)
    scores = score(matched, snakemake.params.settings["scale_length"])
    write_table(scores.round(4).assign(simulated=simulated), snakemake.output.scores)
    rows = compare_accuracy(scores, snakemake.wildcards.catalogue, simulated=simulated)
    write_comparisons(rows, snakemake.output.comparisons)
