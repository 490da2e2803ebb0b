"""Reading, checking and writing star tables."""
