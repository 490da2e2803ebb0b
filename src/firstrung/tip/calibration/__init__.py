"""The calibration of the tip: its posterior, error budget and checks."""
