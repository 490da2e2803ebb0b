"""The tip in a galaxy, whose stars share one distance."""
