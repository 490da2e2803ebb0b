"""The calibration's posterior, by emcee."""

from _log import start_log

from firstrung.tables.write import write_table
from firstrung.tip.calibration.posterior import sample_posterior
from firstrung.tip.field.giants import load_giants
from firstrung.tip.result import FieldFit

if __name__ == "__main__":
    start_log(snakemake)
    giants, fit = (
        load_giants(snakemake.input.giants),
        FieldFit.load(snakemake.input.best),
    )
    settings = snakemake.params.settings["posterior"] | {
        "seed": snakemake.params.settings["seed"]
    }
    posterior = sample_posterior(giants, fit, **settings)
    checks = ("steps", "correlation_time", "r_hat", "acceptance", "converged")
    posterior.samples.attrs = {name: getattr(posterior, name) for name in checks}
    posterior.samples.attrs["simulated"] = giants.simulated
    write_table(posterior.samples, snakemake.output.samples)
