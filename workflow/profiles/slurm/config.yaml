# snakemake --profile workflow/profiles/slurm; see docs/workflow.md.
# Downloads stay on this host.
executor: slurm
jobs: 50
cores: 8 # The most that one job asks of a node.
local-cores: 2
latency-wait: 60 # A file written on a node may take a while to appear here.

# sacct, the default, waits for ever on a cluster that keeps no accounts.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# The option --default-resources would replace this whole block.
default-resources:
  # For ordinary rules. Heavy ones, and those that read huge tables, state their own.
  mem_mb: attempt * (800 + 20 * input.size_mb)
  runtime: attempt * int(15 + 10 * input.size_mb ** 0.5)
  # slurm_account: your-account
  # slurm_partition: your-partition
  in_turn: 1

# The plugin runs a group's jobs in turn. This tells Snakemake so, and a group then asks
# for the sum of their times, and for the cores and memory of the largest.
resources:
  in_turn: 1
set-resource-scopes:
  in_turn: local

# Jobs of a few seconds are submitted together. Heavy rules are submitted one job at a
# time, so that a failure loses little: priors, dust, shards and mocks. A group's memory
# is judged from the files that exist when it is submitted, so a rule that makes a large
# table is not grouped with those that read it.
groups:
  crossmatch_apass: giants
  convert_photometry: giants
  correct_parallaxes: giants
  look_up_reddening: giants
  select_giants: giants
  plot_sample: giants

  simulate_galaxies: galaxies
  fit_galaxy: galaxies
  compare_galaxies: galaxies
  plot_galaxies: galaxies

  measure_galaxy: distances
  plot_fields: distances
  tabulate_distances: distances
  plot_distances: distances

  fit_field: fits
  adopt_tip: fits
  compare_scenarios: fits

  summarise_mocks: tip_figures
  plot_tip: tip_figures
  tabulate_tip: tip_figures
  plot_calibration: tip_figures
  write_tip_page: tip_figures

  select_tgas: catalogues
  read_hipparcos: catalogues
  read_catalogue: catalogues

  gather_posteriors: gathering

  score_parallaxes: parallax_figures
  build_examples: parallax_figures
  plot_anderson: parallax_figures
  plot_catalogue: parallax_figures
  plot_dust_rounds: parallax_figures

# How many unconnected parts of a group may share a submission.
group-components:
  giants: 8
  galaxies: 8
  distances: 8
  fits: 16
  tip_figures: 4
  catalogues: 4
  gathering: 4
  parallax_figures: 4
