"""Every result beside its published or true value."""

from _job import Job

from firstrung.files import write_text
from firstrung.report.comparisons.lines import read_comparisons, write_comparisons
from firstrung.report.summary import summary_text


def main(job: Job) -> None:
    rows = [row for path in job.input["comparisons"] for row in read_comparisons(path)]
    write_comparisons(rows, job.output["table"])
    write_text(summary_text(job.settings["name"], rows), job.output["text"])
