"""Profile likelihoods in the paper's model: of the tip, and of the tip and β."""

from _log import start_log

from firstrung.tables.write import write_table
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.profiles import tip_beta_profile, tip_profile
from firstrung.tip.field.result import FieldFit

if __name__ == "__main__":
    start_log(snakemake)
    giants = load_giants(snakemake.input.giants)
    free = FieldFit.load(snakemake.input.free)
    profile = tip_profile(giants, free).assign(model="the paper's model, β free")
    write_table(profile, snakemake.output.profiles)
    write_table(tip_beta_profile(giants, free), snakemake.output.plane)
