"""Results set beside their published or true values."""
