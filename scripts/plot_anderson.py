"""Figures 1 to 12 of Anderson et al. (2018)."""

from _log import start_log

from firstrung.denoise.dereddening import read_denoised
from firstrung.denoise.paper.m67 import M67_DISTANCES
from firstrung.denoise.prior.stored import read_paper_prior
from firstrung.report.figures import parallax_diagrams as diagrams
from firstrung.report.figures import parallax_gains as gains
from firstrung.report.figures.dust import plot_reddening
from firstrung.report.figures.parallax_curves import plot_cluster, plot_examples
from firstrung.report.figures.style import save_figure, use_style
from firstrung.report.figures.toy import plot_toy_model
from firstrung.tables.read import read_table

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    stars = read_denoised(snakemake.input.posteriors, "ra", "dec", "reddening")
    mixture = read_paper_prior(snakemake.input.prior).mixture
    toy, subset, curves, cluster = (
        read_table(snakemake.input[name])
        for name in ("toy", "subset", "curves", "cluster")
    )
    figures = {
        "toy_model": lambda: plot_toy_model(toy),
        "catalogue": lambda: diagrams.plot_catalogue_diagram(stars, subset),
        "dust": lambda: plot_reddening(stars),
        "prior": lambda: diagrams.plot_prior(mixture, len(stars)),
        "examples": lambda: plot_examples(stars, curves),
        "posteriors": lambda: diagrams.plot_posterior_diagram(stars, subset),
        "variance_change": lambda: gains.plot_variance_change(stars),
        "variance_distribution": lambda: gains.plot_variance_distribution(stars),
        "shifts": lambda: gains.plot_shifts(stars),
        "m67": lambda: plot_cluster(cluster, M67_DISTANCES),
        "distance_prior": lambda: diagrams.plot_priors_compared(subset),
        "features": lambda: diagrams.plot_features(stars),
    }
    for name, paths in snakemake.output.items():
        simulated = name == "toy_model" or bool(stars.attrs.get("simulated"))
        save_figure(figures[name](), paths, simulated=simulated)
