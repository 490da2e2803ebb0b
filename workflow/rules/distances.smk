# The galaxies' distances: each field's tip, their joint tip, and a zero point.


include: "distances_inputs.smk"


wildcard_constraints:
    distant=one_of(DISTANT),


rule measure_galaxy:
    input:
        tables=tables_of_distant,
        columns=lambda w: dolphot_columns(fields_of_distant(w)),
        maps=lambda w: dust_maps_for(fields_of_distant(w)),
        calibration=MILKY_WAY,
    output:
        fields=f"{RESULTS}/distances/{{distant}}.json",
    log:
        f"{RESULTS}/logs/measure_galaxy/{{distant}}.log",
    priority: FIRST
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=grows(1000, 4),
    params:
        fields=listed_fields,
        content=content_of(files_of_distant),
        code=library_hash("measure_galaxy"),
    script:
        "../../scripts/measure_galaxy.py"


rule plot_fields:
    input:
        tables=tables_of_distant,
        fields=rules.measure_galaxy.output.fields,
    output:
        figure=figure("fields_{distant}", "Galaxies", "{distant}: its fields", "fields"),
    log:
        f"{RESULTS}/logs/plot_fields/{{distant}}.log",
    conda:
        "../../envs/plot.yaml"
    resources:
        mem_mb=grows(1000, 4),
    params:
        settings=settings("figures.style"),
        fields=listed_fields,
        galaxy=lambda w: {"name": DISTANT[w.distant]},
        content=content_of(tables_of_distant),
        code=library_hash("plot_fields"),
    script:
        "../../scripts/plot_fields.py"


rule tabulate_distances:
    input:
        fields=expand(rules.measure_galaxy.output.fields, distant=DISTANT),
        calibration=MILKY_WAY,
    output:
        table=table("distances", "Galaxies", "Table: distances"),
        fields=reported(f"{RESULTS}/tables/field_tips.csv", "Galaxies", "Table: fields"),
        comparisons=f"{RESULTS}/galaxies/distance_comparisons.csv",
    log:
        f"{RESULTS}/logs/tabulate_distances.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("galaxies.zero_point"),
        names=list(DISTANT.values()),
        known=plain(SETTINGS.galaxies.known_moduli),
        code=library_hash("tabulate_distances"),
    script:
        "../../scripts/tabulate_distances.py"


rule plot_distances:
    input:
        table=rules.tabulate_distances.output.table[0],
    output:
        figure=figure("distances", "Galaxies", "Distances"),
    log:
        f"{RESULTS}/logs/plot_distances.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("figures.style"),
        code=library_hash("plot_distances"),
    script:
        "../../scripts/plot_distances.py"


if DISTANT:
    TARGETS["galaxies"] += expand(rules.plot_fields.output, distant=DISTANT)
    TARGETS["galaxies"] += rules.tabulate_distances.output
    TARGETS["galaxies"] += rules.plot_distances.output
    COMPARISONS.append(rules.tabulate_distances.output.comparisons)
