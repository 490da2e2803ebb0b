"""What every rule declares, and what the SLURM profile makes of the rules."""

import re
import runpy

import pytest
import yaml
from workflows import ROOT, downloads, jobs_in, rule_texts, snakemake

from firstrung.sources import dependencies

PROFILE = ROOT / "workflow" / "profiles" / "slurm"
GROUPS = yaml.safe_load((PROFILE / "config.yaml").read_text())["groups"]


def test_each_rule_has_its_script_and_each_script_its_rule():
    texts = rule_texts()
    assert set(texts) == {path.stem for path in ROOT.glob("scripts/[a-z]*.py")}
    for name, text in texts.items():
        assert re.search(rf'\*\*script\(\s*"{name}"', text), name


@pytest.mark.parametrize(
    "part", ["log:", "conda:", "threads:", "mem_mb=grows(", "runtime=grows("]
)
def test_every_rule_declares(part):
    assert [name for name, text in rule_texts().items() if part not in text] == []


def test_every_rule_that_can_reach_the_network_is_a_local_download():
    clients = re.compile(r"^\s*(import|from) (requests|pooch|pyvo|astroquery)", re.M)
    online = {
        name
        for name in rule_texts()
        for file in dependencies(ROOT / "scripts" / f"{name}.py")
        if clients.search(file.read_text())
    }
    assert online == downloads()
    assert all("localrule: True" in rule_texts()[name] for name in online)


def test_the_profile_groups_rules_that_exist_and_no_download():
    assert set(GROUPS) <= set(rule_texts()) - downloads()


@pytest.mark.slow
@pytest.mark.parametrize("config", sorted(p.name for p in ROOT.glob("config/*.yaml")))
def test_the_groups_suit_each_shipped_config(tmp_path, config):
    options = ["--profile", PROFILE, "--configfile", ROOT / "config" / config]
    plan = snakemake(tmp_path, *options, "--dry-run").stdout
    grouped = set(re.findall(r"^ +rule (\w+):", plan, re.MULTILINE))
    assert grouped == set(GROUPS) & set(jobs_in(plan)) != set()


@pytest.mark.slow
def test_resources_follow_the_input_and_the_settings(tmp_path):
    def resources(megabytes, mocks):
        with (tmp_path / "giants.csv").open("wb") as table:
            table.truncate(megabytes * 2**20)
        config = {
            "giants": {"source": "table", "table": "giants.csv"},
            "galaxies": {"source": "published"},
            "tip": {"calibration": {"recovery": {"mocks": mocks}}},
        }
        (tmp_path / "own.yaml").write_text(yaml.safe_dump(config))
        plan = snakemake(tmp_path, "--configfile", "own.yaml", "--dry-run").stdout

        def amount(name, key):
            return int(re.search(rf"rule {name}:.*?\b{key}=(\d+)", plan, re.S)[1])

        return amount("select_giants", "mem_mb"), amount("recover_mocks", "runtime")

    small, large = resources(1, 100), resources(1000, 10_000)
    assert large[0] > 10 * small[0] and large[1] > 10 * small[1]


@pytest.mark.slow
def test_the_rule_graph_in_the_docs_is_current():
    drawing = runpy.run_path(str(ROOT / "docs" / "draw_rule_graph.py"))
    hint = "run python docs/draw_rule_graph.py"
    assert drawing["PAGE"].read_text(encoding="utf-8") == drawing["page"](), hint
