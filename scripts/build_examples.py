"""The toy model, and the stars that Anderson et al. show one by one."""

import numpy as np
from _log import start_log

from firstrung.denoise.dereddening import read_denoised
from firstrung.denoise.paper.distance_prior import distance_prior_moments
from firstrung.denoise.paper.examples import choose_examples, parallax_curves
from firstrung.denoise.paper.m67 import M67_PARALLAX, towards_m67
from firstrung.denoise.paper.toy import run_toy_model
from firstrung.denoise.posterior.summaries import window_of
from firstrung.denoise.prior.stored import read_paper_prior
from firstrung.report.comparisons.denoise import compare_cluster, compare_distance_prior
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.tables.write import write_table

SUBSET = 1024


if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    seed, window = settings["seed"], window_of(settings["paper"])
    prior = read_paper_prior(snakemake.input.prior)
    features = *prior.features.required, *prior.features.optional
    stars = read_denoised(snakemake.input.posteriors, "ra", "dec", *features)
    simulated = bool(stars.attrs.get("simulated"))

    subset = stars.sample(min(SUBSET, len(stars)), random_state=seed)
    mean, std = distance_prior_moments(
        subset["parallax"], subset["parallax_error"], settings["scale_length"]
    )
    subset = subset.assign(distance_prior_mean=mean, distance_prior_std=std)
    cluster = towards_m67(stars, settings["cluster_width"])
    tables = {
        "toy": run_toy_model(seed=seed),
        "subset": subset,
        "curves": parallax_curves(choose_examples(stars), prior, window),
        "cluster": parallax_curves(cluster, prior, window, np.linspace(0.01, 6, 600)),
    }
    for name, table in tables.items():
        write_table(table, snakemake.output[name])
    rows = compare_cluster(cluster, M67_PARALLAX, simulated=simulated)
    rows.append(compare_distance_prior(subset, simulated=simulated))
    write_comparisons(rows, snakemake.output.comparisons)
