"""The examples and comparisons of Anderson et al. (2018)."""
