"""Fit the giants with one β, a galaxy's shape, or β free."""

from dataclasses import replace

from _job import Job

from firstrung.fitting.result import Fit
from firstrung.tip.field.fit import fit_field


def main(job: Job) -> None:
    settings = job.settings
    fixed = {n: settings[n] for n in ("alpha", "gamma") if settings[n] is not None}
    kind, _, name = job.wildcards["model"].partition("_")
    if kind == "galaxy":
        # β means little without the slopes that it was measured with.
        galaxy = Fit.load(job.input["galaxy"]).require_usable(name)
        fixed = {key: galaxy[key].value for key in ("alpha", "beta", "gamma")}
    elif kind == "beta":
        fixed["beta"], name = float(name), f"β = {name}"
    if settings["parallax_offset"]:
        fixed["parallax_offset"] = settings["parallax_offset"]

    fit = fit_field(job.input["giants"], fixed=fixed, density=settings["density"])
    print(fit)
    replace(fit, details=fit.details | {"name": name or "β free"}).save(
        job.output["fit"]
    )
