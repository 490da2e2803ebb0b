"""De-noising more stars than one prior suits, region by region.

The tables are sorted by HEALPix cell, the sky is partitioned by the counts, each region
is fitted and de-noised, and the regions are gathered into one catalogue.
"""
