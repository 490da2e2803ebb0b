# Snakemake reads this by itself, as it lies beside the Snakefile.
rerun-incomplete: true # Whatever a kill interrupted is made again.
scheduler: greedy # The default one starts a solver for every choice among jobs.
