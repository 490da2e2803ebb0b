"""Rewrites docs/rule-graph.md from the workflow: `python docs/draw_rule_graph.py`."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "rule-graph.md"
INTRODUCTION = """\
# The rule graph

The rules of the shipped configs, drawn by `python docs/draw_rule_graph.py`. Rounded
rules download, and are not part of the default run. An arrow that a longer path implies
is left out. `snakemake --rulegraph` gives the whole graph of any one config.
"""

Edges = set[tuple[str, str]]


def edges_of(config: Path) -> Edges:
    options = ["--snakefile", ROOT / "Snakefile", "--rulegraph", "--configfile", config]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snakemake", *map(str, options)]
        dot = subprocess.check_output(command, cwd=folder, text=True)
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    pairs = ((names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot))
    return {(a, b) for a, b in pairs if b != "all"}


def after(rule: str, edges: Edges) -> set[str]:
    direct = {b for a, b in edges if a == rule}
    return direct.union(*(after(b, edges) for b in direct))


def diagram(edges: Edges) -> str:
    def node(rule: str) -> str:
        return f"{rule}([{rule}])" if rule.startswith(("query", "retrieve")) else rule

    return "\n".join(
        f"    {node(a)} --> {node(b)}"
        for a, b in sorted(edges)
        if not any(b in after(other, edges) for other in after(a, edges))
    )


def page() -> str:
    edges = set().union(*map(edges_of, ROOT.glob("config/*.yaml")))
    return f"{INTRODUCTION}\n```mermaid\nflowchart LR\n{diagram(edges)}\n```\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
