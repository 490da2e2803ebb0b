"""Clients for the Gaia archive, CDS, VizieR and IRSA, and checksummed downloads."""
