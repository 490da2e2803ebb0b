"""TRGB calibration and parallax de-noising: the first rung of the distance ladder."""
