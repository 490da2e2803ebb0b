"""Parallax de-noising with an Extreme Deconvolution prior."""
