"""Fit the giants with one β, a galaxy's shape, or β free."""

from dataclasses import replace

from _log import start_log

from firstrung.tip.field.fit import fit_field
from firstrung.tip.result import Fit

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    fixed = {n: settings[n] for n in ("alpha", "gamma") if settings[n] is not None}
    kind, _, name = snakemake.wildcards.model.partition("_")
    if kind == "galaxy":
        # β means little without the slopes that it was measured with.
        galaxy = Fit.load(snakemake.input.galaxy).require_usable(name)
        fixed = {key: galaxy[key].value for key in ("alpha", "beta", "gamma")}
    elif kind == "beta":
        fixed["beta"], name = float(name), f"β = {name}"
    if settings["parallax_offset"]:
        fixed["parallax_offset"] = settings["parallax_offset"]

    fit = fit_field(snakemake.input.giants, fixed=fixed, density=settings["density"])
    print(fit)
    replace(fit, name=name or "β free").save(snakemake.output.fit)
