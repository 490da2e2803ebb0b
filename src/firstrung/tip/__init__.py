"""The tip of the red giant branch: models, likelihoods, fits and error budget."""
