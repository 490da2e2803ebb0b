"""From raw catalogues to a sample: zero point, photometry, extinction and cuts.

Where Li et al. 2022 are silent, or differ in a detail:

- Gaia's positions are moved to APASS's epoch, since near dwarfs move by arcseconds.
- An APASS source that two stars match goes to the nearer.
- A star outside the zero point's calibrated range of G and colour is dropped.
- A_I is 1.505 and A_V 2.742 times SFD's E(B−V). These values of Schlafly & Finkbeiner
  (2011) hold the factor 0.86 already. The error of I includes that of the extinction.
- V is APASS's own, or else comes from g′ and r′ (Lupton 2005).
- Synthetic magnitudes get an error floor, since flux errors leave out the calibration.
- In a published table, stars that only rounding has put outside the window are kept,
  since dropping them would thin one edge.

A table that is already selected can only be cut to a narrower window. A colour
correction moves each star's edges differently, so the window is then narrowed to the
part that every colour fills. The paper's likelihood does not model a cut in colour.
"""
