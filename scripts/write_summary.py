"""Every result beside its published or true value."""

from _log import start_log

from firstrung.files import write_text
from firstrung.report.comparisons.lines import read_comparisons, write_comparisons
from firstrung.report.summary import summary_text

if __name__ == "__main__":
    start_log(snakemake)
    rows = [
        row for path in snakemake.input.comparisons for row in read_comparisons(path)
    ]
    write_comparisons(rows, snakemake.output.table)
    write_text(
        summary_text(snakemake.params.settings["name"], rows), snakemake.output.text
    )
