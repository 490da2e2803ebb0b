"""Each star's posterior under a prior."""
