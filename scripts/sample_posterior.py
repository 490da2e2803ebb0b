"""The calibration's posterior, by emcee."""

from _job import Job

from firstrung.fitting.result import Fit
from firstrung.tables.write import write_table
from firstrung.tip.calibration.posterior import sample_posterior
from firstrung.tip.field.giants import load_giants


def main(job: Job) -> None:
    giants, fit = load_giants(job.input["giants"]), Fit.load(job.input["best"])
    settings = job.settings["posterior"] | {"seed": job.settings["seed"]}
    posterior = sample_posterior(giants, fit, **settings)
    checks = ("steps", "correlation_time", "r_hat", "acceptance", "converged")
    posterior.samples.attrs = {name: getattr(posterior, name) for name in checks}
    posterior.samples.attrs["simulated"] = giants.simulated
    write_table(posterior.samples, job.output["samples"])
