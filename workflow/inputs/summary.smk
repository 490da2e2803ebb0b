# What the report's first page, workflow/report/workflow.rst, is filled with.

import csv


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def headlines(rows):
    """The two papers' results; each stage lists its main ones first."""
    papers = ("TRGB", "Parallaxes")
    topics = dict.fromkeys(r["topic"] for r in rows if r["topic"].startswith(papers))
    return [
        row for topic in topics for row in [r for r in rows if r["topic"] == topic][:3]
    ]


def rounded(value, error):
    if value and error:
        return f"{float(value):,.3f} ± {float(error):,.3f}".replace("-", "−")
    return value and f"{round(float(value), 3):,.10g}".replace("-", "−")
