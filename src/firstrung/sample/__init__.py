"""From raw catalogues to a sample: zero point, photometry, extinction and cuts."""
