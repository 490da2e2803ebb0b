"""The tip among the Milky Way's field giants: likelihood, fit and its checks."""
