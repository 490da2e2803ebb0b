"""What is assumed of the giant branch and the Galaxy, unless the user says."""

from typing import Any

# Of the luminosity function, in dex a magnitude (Li et al. 2022).
SLOPE = 0.3
# Mean and standard deviation (Méndez et al. 2002; Makarov et al. 2006).
SLOPE_PRIORS: dict[Any, tuple[float, float]] = {
    "alpha": (SLOPE, 0.07),
    "gamma": (SLOPE, 0.2),
}
DENSITY = "exponential"
MEAN_EXTINCTION = 0.063  # A_I of the paper's stars.
# Of `ColourLaw.step` and `slope_above`: the mean of six HST fields, and twice their
# scatter, for they hold foreground stars and are richer in metals than the halo.
COLOUR_STEP, SLOPE_ABOVE = (0.2, 0.2), (0.1, 0.6)
# Jang & Lee 2017: the tip's I does not depend on V−I up to here.
REDDEST = 1.9
# A bluer star is no giant near the tip, and would be a wild outlier in ln(V−I − 0.6).
BLUEST_GIANT = 0.8
