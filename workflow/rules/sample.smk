# From raw catalogues, simulated or real, to the sample of giants.

from firstrung.archives.datasets import LI2023_GIANTS


include: "sample_inputs.smk"


rule simulate_sky:
    output:
        gaia="results/{run}/sky/gaia.parquet",
        apass="results/{run}/sky/apass.parquet",
        synthetic="results/{run}/sky/synthetic.parquet",
        north="results/{run}/sky/SFD_dust_4096_ngp.fits",
        south="results/{run}/sky/SFD_dust_4096_sgp.fits",
    log:
        "results/{run}/logs/simulate_sky.log",
    priority: FIRST
    conda:
        "../../envs/sky.yaml"
    resources:
        mem_mb=grows(per_giant(600, 1 / 75)),
        runtime=grows(per_giant(10, 1e-4)),
    params:
        settings=settings("giants.simulation", "seed"),
        code=library_hash("simulate_sky"),
    script:
        "../../scripts/simulate_sky.py"


raw_gaia = raw("gaia", real_gaia)
raw_apass = raw("apass", users_file("giants.files.apass"))


rule crossmatch_apass:
    input:
        gaia=raw_gaia,
        apass=raw_apass,
    output:
        table="results/{run}/sample/apass_matches.parquet",
    log:
        "results/{run}/logs/crossmatch_apass.log",
    priority: FIRST
    conda:
        "../../envs/fit.yaml"
    threads: threads_for("gaia")
    params:
        settings=settings("giants.match"),
        content=content_of(raw_gaia, raw_apass),
        code=library_hash("crossmatch_apass"),
    script:
        "../../scripts/crossmatch_apass.py"


real_synthetic = of_run("downloads/synthetic.parquet", unless="giants.files.synthetic")
magnitudes = choose(
    "giants.photometry", apass=apass_matches, synthetic=raw("synthetic", real_synthetic)
)


rule convert_photometry:
    input:
        magnitudes=magnitudes,
    output:
        table="results/{run}/sample/photometry.parquet",
    log:
        "results/{run}/logs/convert_photometry.log",
    priority: FIRST
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings("giants.photometry", "giants.error_floor"),
        content=content_of(magnitudes),
        code=library_hash("convert_photometry"),
    script:
        "../../scripts/convert_photometry.py"


rule correct_parallaxes:
    input:
        gaia=raw_gaia,
    output:
        table="results/{run}/sample/parallaxes.parquet",
    log:
        "results/{run}/logs/correct_parallaxes.log",
    priority: FIRST
    conda:
        "../../envs/sky.yaml"
    params:
        settings=settings("giants.residual_offset", "giants.stated_release"),
        content=content_of(raw_gaia),
        code=library_hash("correct_parallaxes"),
    script:
        "../../scripts/correct_parallaxes.py"


rule look_up_reddening:
    input:
        gaia=raw_gaia,
        maps=sfd_maps,
    output:
        table="results/{run}/sample/reddening.parquet",
    log:
        "results/{run}/logs/look_up_reddening.log",
    priority: FIRST
    conda:
        "../../envs/fit.yaml"
    threads: threads_for("gaia")
    params:
        content=content_of(raw_gaia, sfd_maps),
        code=library_hash("look_up_reddening"),
    script:
        "../../scripts/look_up_reddening.py"


parallaxes = for_raw_stars(
    of_run("sample/parallaxes.parquet", unless="giants.files.parallaxes")
)
photometry = for_raw_stars(
    of_run("sample/photometry.parquet", unless="giants.files.photometry")
)
reddening = for_raw_stars(
    choose(
        "giants.extinction",
        sfd=of_run("sample/reddening.parquet", unless="giants.files.reddening"),
        irsa=of_run(
            "downloads/irsa_reddening.parquet", unless="giants.files.reddening"
        ),
    )
)
selected_table = choose(
    "giants.source",
    simulated=[],
    archives=[],
    li2022=of_run("downloads/li2022.parquet"),
    li2023=dataset(LI2023_GIANTS),
    table=users_file("giants.table"),
)


rule select_giants:
    input:
        table=selected_table,
        parallaxes=parallaxes,
        photometry=photometry,
        reddening=reddening,
    output:
        giants="results/{run}/sample/giants.parquet",
        stages="results/{run}/sample/stages.parquet",
        cut_flow=reported("results/{run}/sample/cut_flow.csv", "Sample", "Cut flow"),
        comparison="results/{run}/sample/comparison.csv",
    log:
        "results/{run}/logs/select_giants.log",
    priority: FIRST
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings(
            "giants.source",
            "giants.columns",
            "giants.selection",
            "giants.stated_release",
            "giants.query",
            "giants.cuts",
        ),
        content=content_of(selected_table, parallaxes, photometry, reddening),
        code=library_hash("select_giants"),
    script:
        "../../scripts/select_giants.py"


residuals = given(SETTINGS.giants.residuals)


rule plot_sample:
    input:
        stages=f"{RESULTS}/sample/stages.parquet",
        residuals=residuals,
    output:
        residuals=figure("li_1_residuals", "Sample", "Figure 1: parallax residuals"),
        stages=figure("li_2_cuts", "Sample", "Figure 2: the cuts"),
    log:
        f"{RESULTS}/logs/plot_sample.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("figures.style"),
        content=content_of(residuals),
        code=library_hash("plot_sample"),
    script:
        "../../scripts/plot_sample.py"


if GIANTS_ARE_ON:
    TARGETS["sample"] += [f"{RESULTS}/sample/giants.parquet"]
    COMPARISONS.append(f"{RESULTS}/sample/comparison.csv")
if SETTINGS.giants.source in ("simulated", "archives"):
    TARGETS["sample"] += rules.plot_sample.output
