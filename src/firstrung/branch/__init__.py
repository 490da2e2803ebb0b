"""The giant branch in magnitude and colour, and the Galaxy's density laws."""
