# Rules that make figures, tables and pages.
channels: [conda-forge]
variables:
  PYTHONNOUSERSITE: 1 # Packages under ~/.local would hide the pinned ones.
dependencies:
  - python=3.11.17
  - astropy-base=8.0.1
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - platformdirs=4.13.0
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - pyyaml=6.0.3
  - scipy=1.17.1
  - tqdm=4.70.1
