"""Extreme Deconvolution (Bovy, Hogg & Roweis 2011). It knows no astronomy."""
