"""The prior of Anderson et al. (2018): a mixture in the colour-magnitude diagram."""
