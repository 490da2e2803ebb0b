"""A reference galaxy by the paper's fit, with slopes held and under priors."""

from _log import start_log

from firstrung.errors import FitError
from firstrung.stored import Stored
from firstrung.tip.galaxy.field import measure_field
from firstrung.tip.galaxy.paper import fit_paper
from firstrung.tip.galaxy.stars import TooFewStarsError, prepare_photometry
from firstrung.tip.result import Refusal

if __name__ == "__main__":
    start_log(snakemake)
    settings, field = snakemake.params.settings, snakemake.params.field
    try:
        stars = prepare_photometry(
            *snakemake.input.tables, dust_maps=snakemake.input.maps, **field
        )
        located, priors = measure_field(stars), settings["priors"]
        fit = fit_paper(
            stars,
            located,
            fixed=settings["fixed"],
            priors=priors,
            bootstrap=settings["bootstrap"],
            seed=settings["seed"],
        ).require_usable(stars.source)
        shape = fit_paper(stars, located, priors=priors, bootstrap=0)
        fits: list[Stored] = [fit, shape]
    except (FitError, TooFewStarsError) as error:
        fits = [Refusal(str(error))] * 2
    for each, path in zip(fits, snakemake.output, strict=True):
        print(each)
        each.save(path)
