# The default run: a simulated sky with known truth, and the real Hipparcos 2 catalogue.
# It needs no network. A file given with --configfile overrides this one key by key.
# Every key, with its default, is listed in docs/configuration.md.

name: default # Results go to results/<name>/.
seed: 1

giants:
  source: simulated # simulated, archives, li2022, li2023 or table

galaxies:
  source: simulated # simulated or published

tip:
  betas: galaxies # Or a list, such as [0.067, 0.321].
  alpha: 0.3 # null fits it.
  gamma: 0.3
  calibration:
    colour_range: [0.8, 1.9] # Its priors are listed in docs/configuration.md.

tgas:
  source: simulated # simulated, archives, table or none

denoise:
  components: 128

figures:
  also: [] # Formats beside PNG, such as [pdf].

# The paper's own variants. Each shares every result that it does not change.
scenarios:
  - name: no_offset
    only_for: [simulated, archives]
    giants: { residual_offset: false }
  - name: precise_photometry
    only_for: [simulated, archives, li2022]
    giants: { cuts: { max_mag_error: 0.2 } }
