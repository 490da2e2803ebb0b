# What the report's first page, workflow/report/workflow.rst, is filled with.

import csv


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def by_topic(rows, prefixes="", first=None):
    """The summary's rows, topic by topic. Each stage lists its main results first."""
    topics = {}
    for row in rows:
        if row["topic"].startswith(prefixes):
            topics.setdefault(row["topic"], []).append(row)
    return [row for listed in topics.values() for row in listed[:first]]


def shortened(cell):
    return f"{float(cell):.6g}" if re.fullmatch(r"-?\d+\.\d{7,}", cell) else cell


def rounded(value, error):
    if value and error:
        return f"{float(value):,.3f} ± {float(error):,.3f}".replace("-", "−")
    return value and f"{round(float(value), 3):,.10g}".replace("-", "−")
