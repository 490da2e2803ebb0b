# Rules that download.
channels: [conda-forge]
variables:
  PYTHONNOUSERSITE: 1 # Packages under ~/.local would hide the pinned ones.
dependencies:
  - python=3.11.17
  - astropy-base=8.0.1
  - astroquery=0.4.11
  - h5py=3.16.0
  - healpy=1.19.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pooch=1.9.0
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - pyyaml=6.0.3
  - requests=2.34.2
  - tenacity=9.2.1
  - tqdm=4.70.1
  - urllib3=2.8.0
