"""Figures 1 and 2 of Li et al. 2022."""

from _log import start_log

from firstrung.report.figures.sample import plot_residuals, plot_stages
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tables.read import read_stars, read_table

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    residuals = None
    if path := snakemake.input.residuals:
        residuals = read_stars(path, ["g_mag", "residual"], ["residual_error"])
        names = read_table(path).rename(columns=lambda name: name.strip().lower())
        residuals["reference"] = names.get("reference", "Measured")
    save_figure(plot_residuals(residuals), snakemake.output.residuals, simulated=False)

    stars = read_table(snakemake.input.stages)
    save_figure(
        plot_stages(stars), snakemake.output.stages, simulated=stars.attrs["simulated"]
    )
