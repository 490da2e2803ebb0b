# From raw catalogues, simulated or real, to the two papers' samples.

from firstrung.archives.datasets import LI2023_GIANTS


include: "../inputs/sample.smk"


rule simulate_sky:
    output:
        gaia="results/{run}/sky/gaia.parquet",
        apass="results/{run}/sky/apass.parquet",
        synthetic="results/{run}/sky/synthetic.parquet",
        north="results/{run}/sky/SFD_dust_4096_ngp.fits",
        south="results/{run}/sky/SFD_dust_4096_sgp.fits",
    log:
        "results/{run}/logs/simulate_sky.log",
    conda:
        environment("sky")
    threads: 1
    resources:
        mem_mb=grows(per_giant(600, 1 / 75)),
        runtime=grows(per_giant(10, 1e-4)),
    params:
        **script("simulate_sky", "giants.simulation", "seed"),
    shell:
        "{params.command}"


raw_gaia = raw("gaia", real_gaia)


rule crossmatch_apass:
    input:
        gaia=raw_gaia,
        apass=raw("apass", users_file("giants.files.apass")),
    output:
        table="results/{run}/sample/apass_matches.parquet",
    log:
        "results/{run}/logs/crossmatch_apass.log",
    conda:
        environment("fit")
    threads: 2
    resources:
        mem_mb=grows(400, 10),
        runtime=grows(5, 0.02),
    params:
        **script("crossmatch_apass", "giants.match"),
    shell:
        "{params.command}"


local_matches = upstream(rules.crossmatch_apass, "table", unless="giants.files.matches")
cds_matches = upstream(rules.query_xmatch, "table", unless="giants.files.matches")


real_synthetic = upstream(
    rules.query_synthetic, "table", unless="giants.files.synthetic"
)


rule convert_photometry:
    input:
        magnitudes=choose(
            "giants.photometry",
            apass=apass_matches,
            synthetic=raw("synthetic", real_synthetic),
        ),
    output:
        table="results/{run}/sample/photometry.parquet",
    log:
        "results/{run}/logs/convert_photometry.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(400, 15),
        runtime=grows(5, 0.02),
    params:
        **script("convert_photometry", "giants.photometry", "giants.error_floor"),
    shell:
        "{params.command}"


rule correct_parallaxes:
    input:
        gaia=raw_gaia,
    output:
        table="results/{run}/sample/parallaxes.parquet",
    log:
        "results/{run}/logs/correct_parallaxes.log",
    conda:
        environment("sky")
    threads: 1
    resources:
        mem_mb=grows(400, 10),
        runtime=grows(5, 0.02),
    params:
        **script("correct_parallaxes", "giants.residual_offset"),
    shell:
        "{params.command}"


rule look_up_reddening:
    input:
        gaia=raw_gaia,
        maps=sfd_maps,
    output:
        table="results/{run}/sample/reddening.parquet",
    log:
        "results/{run}/logs/look_up_reddening.log",
    conda:
        environment("fit")
    threads: 2
    resources:
        mem_mb=grows(400, 4),
        runtime=grows(5, 0.02),
    params:
        **script("look_up_reddening"),
    shell:
        "{params.command}"


giant_parallaxes = upstream(rules.correct_parallaxes, unless="giants.files.parallaxes")
giant_photometry = upstream(rules.convert_photometry, unless="giants.files.photometry")
giant_reddening = choose(
    "giants.extinction",
    sfd=upstream(rules.look_up_reddening, unless="giants.files.reddening"),
    irsa=upstream(rules.query_irsa, "table", unless="giants.files.reddening"),
)
selected_table = choose(
    "giants.source",
    simulated=[],
    archives=[],
    li2022=upstream(rules.query_vizier, "table"),
    li2023=dataset(LI2023_GIANTS),
    table=users_file("giants.table"),
)


rule select_giants:
    input:
        table=selected_table,
        parallaxes=for_raw_stars(giant_parallaxes),
        photometry=for_raw_stars(giant_photometry),
        reddening=for_raw_stars(giant_reddening),
    output:
        giants="results/{run}/sample/giants.parquet",
        stages="results/{run}/sample/stages.parquet",
        cut_flow=reported("results/{run}/sample/cut_flow.csv", "Sample", "Cut flow"),
        comparison="results/{run}/sample/comparison.csv",
    log:
        "results/{run}/logs/select_giants.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(5, 0.02),
    params:
        **script(
            "select_giants",
            "giants.source",
            "giants.columns",
            "giants.selection",
            "giants.query",
            "giants.cuts",
        ),
    shell:
        "{params.command}"


rule plot_sample:
    input:
        stages=upstream(rules.select_giants, "stages"),
        residuals=given(SETTINGS.giants.residuals),
    output:
        residuals=figure("li_1_residuals", "Sample", "Figure 1: parallax residuals"),
        stages=figure("li_2_cuts", "Sample", "Figure 2: the cuts"),
    log:
        f"{RESULTS}/logs/plot_sample.log",
    conda:
        environment("plot")
    threads: 1
    resources:
        mem_mb=grows(500, 10),
        runtime=grows(5, 0.05),
    params:
        **script("plot_sample", "figures.style"),
    shell:
        "{params.command}"


rule select_tgas:
    input:
        rows=choose(
            "tgas.source",
            simulated=f"{RESULTS}/tgas/simulated.parquet",
            archives=upstream(rules.query_tgas, "table"),
        ),
    output:
        stars=f"{RESULTS}/tgas/stars.parquet",
        cut_flow=f"{RESULTS}/tgas/cut_flow.csv",
    log:
        f"{RESULTS}/logs/select_tgas.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(400, 6),
        runtime=grows(5, 0.02),
    params:
        **script("select_tgas"),
    shell:
        "{params.command}"


TARGETS += expand(rules.select_giants.output.giants, run=BASELINE)
COMPARISONS += expand(rules.select_giants.output.comparison, run=BASELINE)
if SETTINGS.giants.source in ("simulated", "archives"):
    TARGETS += rules.plot_sample.output
