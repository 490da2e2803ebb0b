"""The exact jobs that each change calls for.

A copy of the tree, in an awkwardly named folder, is run with the shipped configs. Its
scripts only write placeholders; everything that decides a rerun is the real thing.
"""

from collections import Counter
from contextlib import nullcontext

import pytest
import yaml
from workflows import (
    AWKWARD,
    ROOT,
    copy_workflow,
    downloads,
    edited,
    jobs_in,
    pending,
    rule_texts,
    snakemake,
)

pytestmark = pytest.mark.slow

ARCHIVES = yaml.safe_load((ROOT / "config" / "archives.yaml").read_text())
BETAS = {"name": "betas", "tip": {"betas": [0.3, 0.8]}, "denoise": {"enabled": False}}
A, B = ({"name": name, "table": "Snakefile"} for name in "ab")
ALONE = BETAS | {
    "name": "alone",
    "galaxies": {"fields": [A, B]},
    "tip": {"alpha": 0.2},
    "scenarios": [],
}
ONE_GALAXY = {"fit_galaxy": 1, "fit_field": 1}
SUMMARIES = Counter(["plot_tip", "tabulate_tip", "write_tip_page", "write_summary"])
CALIBRATION = Counter(
    [
        "calibrate_tip",
        "recover_mocks",
        "summarise_mocks",
        "check_goodness",
        "profile_tip",
        "plot_calibration",
    ]
)


class Tree:
    def __init__(self, root):
        self.root, self.first = copy_workflow(root, placeholders=True), {}

    def jobs(self, config):
        """Run `config` once, and say what that took."""
        name = config.get("name")
        if name not in self.first:
            self.first[name] = jobs_in(snakemake(self.root, config))
        return self.first[name]

    def reruns(self, config, change=None, edits=None):
        self.jobs(config)
        with edited(*self.root.glob(edits)) if edits else nullcontext():
            return pending(self.root, config, change or {})


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return Tree(tmp_path_factory.mktemp("reruns") / AWKWARD.replace("{run}", "run"))


def only(jobs, names):
    return Counter({name: jobs[name] for name in names if jobs[name]})


@pytest.mark.parametrize("config", [{}, ARCHIVES], ids=["default", "archives"])
def test_a_second_run_does_nothing(tree, config):
    assert tree.jobs(config).total() > 40
    assert tree.reruns(config) == {}


def test_scenarios_share_all_that_they_do_not_change(tree):
    repeated = only(tree.jobs({}), ["simulate_sky", "crossmatch_apass", "fit_galaxy"])
    assert repeated == {"simulate_sky": 1, "crossmatch_apass": 1, "fit_galaxy": 4}
    # Of the two, one changes the parallaxes, and both change the sample.
    assert tree.jobs({})["correct_parallaxes"] == 2
    assert tree.jobs({})["select_giants"] == 3


@pytest.mark.parametrize(
    ("scenario", "fits"),
    [
        ({"tip": {"gamma": 0.5}}, {"fit_field": 3}),
        ({"galaxies": {"fields": [A | {"name": "c"}]}}, ONE_GALAXY),
        ({"galaxies": {"fields": [A, B | {"window": 0.8}]}}, ONE_GALAXY),
    ],
    ids=["slope", "new galaxy", "changed galaxy"],
)
def test_a_new_scenario_adds_only_its_own_jobs(tree, scenario, fits):
    jobs = tree.reruns(ALONE, {"scenarios": [{"name": "new", **scenario}]})
    assert jobs == fits | {"adopt_tip": 1, "compare_scenarios": 1}


def test_two_settings_that_swap_values_are_a_change(tree):
    assert tree.reruns(ALONE, {"tip": {"alpha": 0.3, "gamma": 0.2}})["fit_field"] == 3


@pytest.mark.parametrize(
    ("stage", "last", "absent"),
    [
        ("sample", "plot_sample", ["fit_field", "fit_galaxy", "fit_prior"]),
        ("galaxies", "plot_galaxies", ["select_giants", "fit_prior"]),
        ("tip", "write_tip_page", ["plot_sample", "plot_galaxies", "fit_prior"]),
        ("denoise", "plot_anderson", ["select_giants", "fit_galaxy"]),
        ("figures", "plot_calibration", ["tabulate_tip", "write_summary"]),
    ],
)
def test_a_stage_is_a_target(tmp_path, stage, last, absent):
    jobs = pending(tmp_path, stage)
    assert jobs[last] == 1 and not only(jobs, absent)


def test_one_more_beta_is_one_more_fit_in_each_run(tree):
    jobs = tree.reruns(BETAS, {"tip": {"betas": [0.3, 0.5, 0.8]}})
    assert jobs == SUMMARIES + Counter(fit_field=3, adopt_tip=3, compare_scenarios=1)


@pytest.mark.parametrize("config", [{}, ARCHIVES], ids=["default", "archives"])
def test_a_changed_cut_repeats_no_query_or_crossmatch(tree, config):
    jobs = tree.reruns(config, {"giants": {"cuts": {"max_parallax_error": 0.1}}})
    sample = ["select_giants", "plot_sample", "fit_field", "adopt_tip"]
    scenarios = ["calibrate_scenario", "compare_scenarios"]
    after = [*sample, *scenarios, *CALIBRATION, *SUMMARIES]
    assert jobs == only(tree.jobs(config), after)


def test_a_changed_k_runs_no_job_of_the_tip(tree):
    assert tree.reruns({}, {"denoise": {"components": 64}}) == {
        "fit_prior": 1,
        "iterate_dust": 1,
        "compute_posteriors": 2,
        "gather_posteriors": 2,
        "score_parallaxes": 1,
        "build_examples": 1,
        "plot_anderson": 1,
        "plot_catalogue": 2,
        "plot_dust_rounds": 1,
        "write_summary": 1,
    }


@pytest.mark.parametrize(
    "how",
    [
        {"change": {"figures": {"style": {"font.size": 12}}}},
        {"edits": "src/firstrung/report/figures/style.py"},
    ],
    ids=["config", "module"],
)
def test_a_changed_style_only_draws(tree, how):
    drawing = [name for name in rule_texts() if name.startswith("plot_")]
    # One draws the scenarios, and the other has the figures in its page.
    drawing += ["compare_scenarios", "write_tip_page"]
    assert tree.reruns({}, **how) == only(tree.jobs({}), drawing)


def test_an_edit_to_the_likelihood_repeats_the_fits(tree):
    jobs = tree.reruns({}, edits="src/firstrung/tip/field/likelihood.py")
    fits = Counter(fit_field=15, adopt_tip=3, compare_scenarios=1)
    assert jobs == fits + CALIBRATION + SUMMARIES


def test_an_edit_to_a_script_repeats_its_rule(tree):
    assert tree.reruns({}, edits="scripts/plot_sample.py") == {"plot_sample": 1}


def test_no_edit_to_the_library_repeats_a_download(tree):
    everything = tree.jobs(ARCHIVES)
    assert {"query_gaia", "query_xmatch", "retrieve_bayestar"} <= set(everything)
    jobs = tree.reruns(ARCHIVES, edits="src/**/*.py")
    assert jobs == only(everything, set(everything) - downloads())
