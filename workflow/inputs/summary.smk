# What the report's first page, workflow/report/workflow.rst, is filled with.

import csv


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def headlines(rows):
    """Each stage lists its main results first."""
    topics = dict.fromkeys(row["topic"] for row in rows)
    return [
        row for topic in topics for row in [r for r in rows if r["topic"] == topic][:3]
    ]


def rounded(value, error):
    if value and error:
        return f"{float(value):,.3f} ± {float(error):,.3f}".replace("-", "−")
    return value and f"{round(float(value), 3):,.10g}".replace("-", "−")
