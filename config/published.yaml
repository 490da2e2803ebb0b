# Real stars: the 1,613 giants of Li, Casertano & Riess 2023, and HST photometry of four
# reference galaxies. About 26 MB is downloaded into FIRSTRUNG_DATA, unless it is there.
# The run ends in results/published/tip.html.

name: published

giants:
  source: li2023

galaxies:
  source: published
  zero_point: milky-way # For the distances of the four; NGC 4258's is from eleven fields.

tip:
  # The recipe of the 2023 paper: its two values of beta, with both slopes fitted.
  betas: [0.067, 0.321]
  alpha: null
  gamma: null
  calibration:
    goodness_mocks: 400
    recovery: { mocks: 1000, shards: 4 }

denoise:
  enabled: false

figures:
  also: [pdf]

scenarios:
  - name: slopes_of_2022
    tip: { alpha: 0.3, gamma: 0.3 }
  - name: two_exponentials
    tip: { density: two-component }
