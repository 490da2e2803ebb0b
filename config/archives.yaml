# Both papers from the raw archives: Gaia, CDS XMatch, VizieR and two dust maps (about
# 5 GB), into FIRSTRUNG_DATA. If it is stopped, the same command fetches what is missing.
# Try `firstrung check config/archives.yaml` first; docs/archives.md says more.

name: archives

giants:
  source: archives
  extinction: sfd # The paper asked IRSA: `irsa` does that, at one request a star.

galaxies:
  source: published

tip:
  # The recipe of the 2022 paper: its four values of beta, with both slopes at 0.3.
  betas: [0.067, 0.181, 0.228, 0.321]
  calibration:
    goodness_mocks: 400
    recovery: { mocks: 1000, shards: 4 }

tgas:
  source: archives

figures:
  also: [pdf]

scenarios:
  - name: no_offset
    giants: { residual_offset: false }
  - name: precise_photometry
    giants: { cuts: { max_mag_error: 0.2 } }
  - name: synthetic_photometry # As in the 2023 paper.
    giants: { photometry: synthetic }
    calibrate: true
  - name: published_table # The paper's own 4,034 stars, from VizieR.
    giants: { source: li2022 }
