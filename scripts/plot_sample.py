"""Figures 1 and 2 of Li et al. 2022."""

from _job import Job

from firstrung.report.figures.sample import plot_residuals, plot_stages
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tables.read import read_stars, read_table


def main(job: Job) -> None:
    use_style(job.settings["style"])
    residuals = None
    if path := job.input["residuals"]:
        residuals = read_stars(path, ["g_mag", "residual"], ["residual_error"])
        names = read_table(path).rename(columns=lambda name: name.strip().lower())
        residuals["reference"] = names.get("reference", "Measured")
    save_figure(plot_residuals(residuals), job.output["residuals"], simulated=False)

    stars = read_table(job.input["stages"])
    save_figure(
        plot_stages(stars), job.output["stages"], simulated=stars.attrs["simulated"]
    )
