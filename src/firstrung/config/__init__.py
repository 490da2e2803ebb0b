"""The workflow's settings: their defaults, meaning and validation."""
