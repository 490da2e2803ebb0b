# Rules that read or write HDF5 and dust maps, or need the parallax zero point.
channels: [conda-forge]
variables:
  PYTHONNOUSERSITE: 1 # Packages under ~/.local would hide the pinned ones.
dependencies:
  - python=3.11.17
  - astropy-base=8.0.1
  - dustmaps=1.0.14
  - h5py=3.16.0
  - healpy=1.19.0
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - platformdirs=4.13.0
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - pyyaml=6.0.3
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
  - pip=26.2.1
  - pip:
      - gaiadr3-zeropoint==0.1.0
