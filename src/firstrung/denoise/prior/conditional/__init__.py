"""The default prior: of a parallax, given all else that is known of the star."""
