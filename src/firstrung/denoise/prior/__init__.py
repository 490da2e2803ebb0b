"""The prior: what it describes, how it is fitted, and its file."""
