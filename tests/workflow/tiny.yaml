# Every stage of the workflow, as small as it will go.
name: tiny
giants:
  simulation: { n_giants: 800 }
galaxies:
  fields: []
tip:
  betas: [0.8]
  calibration:
    goodness_mocks: 30
    recovery: { mocks: 4, stars: 400 }
denoise:
  components: 8
  simulated_stars: 5000
  dust: { rounds: 2 }
  hipparcos: { enabled: false }
figures:
  style: { savefig.dpi: 50 }
scenarios:
  - name: precise_photometry
    giants: { cuts: { max_mag_error: 0.2 } }
