# firstrung: TRGB calibration and parallax de-noising. See config/README.md.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.snakefile).parent
LOCAL_CONFIG = Path("config/config.yaml")


configfile: str(LOCAL_CONFIG if LOCAL_CONFIG.exists() else ROOT / LOCAL_CONFIG)


include: "workflow/rules/common.smk"
include: "workflow/rules/housekeeping.smk"
include: "workflow/rules/archives.smk"
include: "workflow/rules/sample.smk"
include: "workflow/rules/galaxies.smk"
include: "workflow/rules/distances.smk"
include: "workflow/rules/tip.smk"
include: "workflow/rules/calibration.smk"
include: "workflow/rules/tip_outputs.smk"
include: "workflow/rules/denoise.smk"
include: "workflow/rules/denoise_figures.smk"
include: "workflow/rules/sky.smk"
include: "workflow/rules/summary.smk"


TARGETS["all"] = [*sum(TARGETS.values(), []), *rules.write_summary.output]
TARGETS["figures"] = [p for p in TARGETS["all"] if p.startswith(f"{RESULTS}/figures/")]


rule all:
    default_target: True
    input:
        targets("all"),


rule sample:
    input:
        targets("sample"),


rule galaxies:
    input:
        targets("galaxies"),


rule tip:
    input:
        targets("tip"),


rule denoise:
    input:
        targets("denoise"),


rule sky:
    input:
        targets("sky"),


rule figures:
    input:
        targets("figures"),


rule notice_config:
    """Snakemake calls `onsuccess` only after a job, and a new config may need no other."""
    output:
        temp(touch(CONFIG_CHANGED)),
    localrule: True
