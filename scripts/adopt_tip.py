"""The midpoint and half-range of the fits."""

from _log import start_log

from firstrung.tip.adopt import adopt_tip
from firstrung.tip.field.result import load_fits

if __name__ == "__main__":
    start_log(snakemake)
    adopt_tip(load_fits(snakemake.input.fits)).save(snakemake.output.adopted)
