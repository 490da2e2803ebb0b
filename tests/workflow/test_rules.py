"""What every rule declares, and what the SLURM profile makes of the rules."""

import re
import runpy

import pandas as pd
import pytest
import yaml
from workflows import (
    ROOT,
    TINY,
    copy_workflow,
    downloads,
    jobs_in,
    pending,
    rule_texts,
    snakemake,
)

from firstrung.config.sharing import acts_on
from firstrung.sources import dependencies

ARCHIVES = ROOT / "workflow" / "rules" / "archives.smk"
PROFILE = ROOT / "workflow" / "profiles" / "slurm"
GROUPS = yaml.safe_load((PROFILE / "config.yaml").read_text())["groups"]


def test_each_script_has_a_rule_and_a_log_of_its_name():
    assert set(rule_texts()) == {path.stem for path in ROOT.glob("scripts/[a-z]*.py")}
    for name, text in rule_texts().items():
        assert f'"../../scripts/{name}.py"' in text and f"/logs/{name}" in text
        assert "start_log(snakemake)" in (ROOT / "scripts" / f"{name}.py").read_text()
        hashed = f'code=library_hash("{name}")' in text
        assert hashed != (name in downloads()), name


def test_a_scenario_shares_nothing_that_a_changed_setting_acts_on():
    """The declared table, against the settings that each rule is handed."""
    checked = 0
    for name, text in rule_texts().items():
        listed = "".join(re.findall(r"settings\((.*?)\)", text, re.S))
        first_output = re.search(r'output:\s+\w+="results/{run}/(.*?)"', text)
        for key in re.findall(r'"(\w+\.[\w.]+)"', listed) if first_output else ():
            assert first_output[1].startswith(acts_on(key)), (name, key)
            checked += 1
    assert checked > 20


def test_every_rule_that_can_reach_the_network_is_a_local_download():
    clients = re.compile(r"^\s*(import|from) (requests|pooch|pyvo|astroquery)", re.M)
    online = {
        name
        for name in rule_texts()
        for file in dependencies(ROOT / "scripts" / f"{name}.py")
        if clients.search(file.read_text())
    }
    assert online == downloads()
    local = re.search(r"localrules:(.*?)\n\n", ARCHIVES.read_text(), re.S)[1]
    assert set(re.findall(r"\w+", local)) == online


def test_the_profile_groups_rules_that_exist_and_no_download():
    assert set(GROUPS) <= set(rule_texts()) - downloads()


@pytest.mark.slow
@pytest.mark.parametrize("config", sorted(p.name for p in ROOT.glob("config/*.yaml")))
def test_the_groups_suit_each_shipped_config(tmp_path, config):
    options = ["--profile", PROFILE, "--configfile", ROOT / "config" / config]
    plan = snakemake(tmp_path, *options, "--dry-run")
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
        plan = snakemake(tmp_path, config, "--profile", PROFILE, "--dry-run")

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


@pytest.mark.slow
def test_the_manuals_example_of_a_new_rule_runs(tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text()
    setting, rule, script = blocks = re.findall(r"```python\n(.*?)```", page, re.S)
    assert "".join(blocks).count("\n") < 30
    copy_workflow(tmp_path)
    settings = tmp_path / "src/firstrung/config/settings.py"
    settings.write_text(
        settings.read_text().replace(setting.splitlines(True)[0], setting)
    )
    with (tmp_path / "workflow/rules/sample.smk").open("a") as rules:
        rules.write(f"\n\n{rule}")
    (tmp_path / "scripts/list_bright.py").write_text(script)

    snakemake(tmp_path, TINY, "sample")
    giants = pd.read_parquet(tmp_path / "results/tiny/sample/giants.parquet")
    bright = pd.read_csv(tmp_path / "results/tiny/tables/bright.csv")
    assert 0 < len(bright) == sum(giants["mag"] < 10) < len(giants)
    assert pending(tmp_path, TINY, {"bright_limit": 9}, "sample") == {"list_bright": 1}
