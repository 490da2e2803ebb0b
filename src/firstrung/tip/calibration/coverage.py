"""Bias, pulls and coverage, from the mocks that `recovery.recover` fitted."""

import math

import numpy as np
import pandas as pd

ONE_SIGMA = math.erf(1 / math.sqrt(2))


def calibrated_drop(falls: pd.Series) -> float:
    """The fall in ln L at which intervals cover 68% of truths; never below 0.5."""
    return max(0.5, float(falls.quantile(ONE_SIGMA)))


def summarise_mocks(mocks: pd.DataFrame) -> pd.DataFrame:
    """The bias, scatter and coverage of `recover`'s mocks, in one row an experiment.

    Mocks that gave no tip are counted, and then left out.
    `calibrated_coverage` is tested out of sample: each half of the mocks is judged by
    the drop that the other half gives.
    """
    # In the order of the mocks, so that the sums do not depend on how they were shared.
    experiments = mocks.sort_values("mock", kind="stable").groupby(
        "experiment", sort=False
    )
    return pd.DataFrame(
        [{"experiment": n} | _summary(group) for n, group in experiments]
    )


def _summary(mocks: pd.DataFrame) -> dict[str, float]:
    good = mocks[mocks["usable"]]
    miss, half_width = good["tip"] - good["truth"], (good["upper"] - good["lower"]) / 2
    even, odd = (good["fall"][good["mock"] % 2 == parity] for parity in (0, 1))
    calibrated = np.r_[even <= calibrated_drop(odd), odd <= calibrated_drop(even)]
    summary = {
        "mocks": len(mocks),
        "failed": len(mocks) - len(good),
        "stars": int(mocks["stars"].iloc[0]),
        "bias": miss.mean(),
        "bias_error": miss.sem(),
        "scatter": miss.std(),
        "median_error": half_width.median(),
        "pull_mean": (miss / half_width).mean(),
        "pull_std": (miss / half_width).std(),
        "coverage": good["truth"].between(good["lower"], good["upper"]).mean(),
        "coverage_error": math.sqrt(ONE_SIGMA * (1 - ONE_SIGMA) / max(len(good), 1)),
        "drop": calibrated_drop(good["fall"]),
        "calibrated_coverage": calibrated.mean(),
    }
    for name in good.filter(like="shift_by_"):
        summary |= {name: good[name].mean(), f"{name}_error": good[name].sem()}
    return summary
