"""One galaxy's fields, with their tips or their refusals."""

from _log import start_log

from firstrung.report.figures.galaxy_fields import plot_fields
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tip.galaxy.field import FieldResults
from firstrung.tip.galaxy.stars import Photometry, prepare_photometry

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    results = FieldResults.load(snakemake.input.fields).fields
    photometries: list[Photometry | None] = []
    for (_, files, options), result in zip(
        snakemake.params.fields, results, strict=True
    ):
        if result.dust is None:  # It could not be read.
            photometries.append(None)
            continue
        tables = [snakemake.input.tables[number] for number in files]
        dust = dict(zip(("extinction", "reddening"), result.dust, strict=True))
        photometries.append(prepare_photometry(*tables, **options | dust))
    save_figure(
        plot_fields(photometries, results, snakemake.params.galaxy["name"]),
        snakemake.output.figure,
        simulated=any(result.simulated for result in results),
    )
