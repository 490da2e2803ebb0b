"""A centre and a scale for each axis: the *frame* in which a mixture is fitted."""

import numpy as np

from firstrung.xd.mixture import Floats

SAMPLE = 8192
_FEW = 16


def middle_and_spread(values: Floats) -> Floats:
    """A robust centre and a positive width of each column, (2, D), from a sample."""
    frame = np.array([np.zeros(values.shape[1]), np.ones(values.shape[1])])
    for axis, column in enumerate(values[:: 1 + len(values) // SAMPLE].T):
        known = column[np.isfinite(column)]
        if len(known) < _FEW:  # The sample may miss a column that is seldom known.
            known = values[np.isfinite(values[:, axis]), axis]
        if len(known):
            low, middle, high = np.quantile(known, [0.16, 0.5, 0.84])
            width = (high - low) / 2 or np.ptp(known) or 1e-3 * abs(middle) or 1.0
            frame[:, axis] = middle, width
    return frame


def unit_rows(
    values: Floats, projection: Floats, frame: Floats
) -> tuple[Floats, Floats, Floats]:
    """Values and projection in `frame`, over the lengths of its rows; and those."""
    seen = projection * frame[1]
    lengths = np.sqrt(np.einsum("...i,...i", seen, seen))
    lengths[lengths == 0] = 1
    seen /= lengths[..., None]
    return (values - np.einsum("...i,i", projection, frame[0])) / lengths, seen, lengths


def frame_behind(values: Floats, variances: Floats, projection: Floats) -> Floats:
    """The frame (2, D) of points that are seen only through `projection`.

    In turn, the centre is fitted by least squares with far and noisy values weighed
    down, and each axis is scaled by the residuals of the rows that lie along it.
    """
    # Not at even steps, since rows may take turns in what they see.
    some = np.random.default_rng(0).choice(len(values), min(len(values), SAMPLE), False)
    usable = np.isfinite(values[some] + variances[some]) & projection[some].any(axis=2)
    values, variances, rows = (a[some][usable] for a in (values, variances, projection))
    frame = np.outer([0.0, 1.0], np.ones(rows.shape[1]))
    seen = np.flatnonzero(rows.any(axis=0))
    for axis in seen:
        frame[1, axis] /= np.sqrt(np.mean(rows[rows[:, axis] != 0, axis] ** 2))
    for _ in range(4 if len(seen) else 0):
        residuals, units, lengths = unit_rows(values, rows, frame)
        spread = np.quantile(np.abs(residuals), 0.68) or 1.0
        trust = 1 / (spread**2 + np.abs(variances) / lengths**2)
        weighted = units.T * np.minimum(trust, 1 / (spread**2 + residuals**2))
        shift = np.linalg.lstsq(weighted @ units, weighted @ residuals)[0]
        frame[0] += shift * frame[1]
        misses = np.abs(residuals - units @ shift)
        for axis in seen:
            along = trust * units[:, axis] ** 2
            width = np.quantile(misses, 0.68, weights=along, method="inverted_cdf")
            frame[1, axis] *= width if width > 1e-12 * spread else spread
    return frame
