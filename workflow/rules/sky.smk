# De-noising a whole sky: tables are read in batches, and each region is a job.


include: "sky_inputs.smk"


SKY = f"{RESULTS}/whole_sky"
REGION = f"{SKY}/regions/{{region}}"


wildcard_constraints:
    batch=r"\d+",
    region=r"\w+",


rule sort_tables:
    input:
        tables=batch_tables,
    output:
        part=f"{SKY}/sorted/{{batch}}.parquet",
        counts=f"{SKY}/sorted/{{batch}}.counts.parquet",
    log:
        f"{RESULTS}/logs/sort_tables/{{batch}}.log",
    conda:
        "../../envs/sky.yaml"
    resources:
        mem_mb=grows(2000),
        runtime=grows(15, 0.005),
    params:
        options=sky_reading_options,
        tables=batch_stamps,
        code=library_hash("sort_tables"),
    script:
        "../../scripts/sort_tables.py"


checkpoint plan_regions:
    input:
        parts=of_batches(rules.sort_tables.output.part),
        counts=of_batches(rules.sort_tables.output.counts),
    output:
        plan=f"{SKY}/plan.json",
    log:
        f"{RESULTS}/logs/plan_regions.log",
    conda:
        "../../envs/sky.yaml"
    resources:
        mem_mb=grows(2000),
        runtime=grows(15),
    params:
        settings=settings("denoise.sky.region_stars"),
        tables=sky_tables,
        code=library_hash("plan_regions"),
    script:
        "../../scripts/plan_regions.py"


rule denoise_region:
    input:
        plan=rules.plan_regions.output.plan,
        parts=region_parts,
    output:
        prior=f"{REGION}/prior.json",
        stars=f"{REGION}/stars.parquet",
        tally=f"{REGION}/tally.json",
    log:
        f"{RESULTS}/logs/denoise_region/{{region}}.log",
    conda:
        "../../envs/sky.yaml"
    resources:
        mem_mb=grows(3000),
        runtime=grows(15 + SETTINGS.denoise.sky.region_stars / 200_000),
    params:
        options=sky_fit_options,
        code=library_hash("denoise_region"),
    script:
        "../../scripts/denoise_region.py"


rule gather_regions:
    input:
        plan=rules.plan_regions.output.plan,
        regions=of_regions(rules.denoise_region.output),
    output:
        catalogue=directory(f"{SKY}/catalogue"),
    log:
        f"{RESULTS}/logs/gather_regions.log",
    conda:
        "../../envs/sky.yaml"
    resources:
        mem_mb=grows(1000),
        runtime=grows(15, 0.0002),
    params:
        code=library_hash("gather_regions"),
    script:
        "../../scripts/gather_regions.py"


if SETTINGS.denoise.enabled and SETTINGS.denoise.sky.tables:
    TARGETS["sky"] += rules.gather_regions.output
