"""The de-noising results as lines of the summary, beside published or true values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from firstrung.denoise.validation import precision
from firstrung.releases import RELEASES
from firstrung.report.comparisons.lines import Comparison

PAPER = "Anderson et al. 2018"


def _topic(catalogue: str) -> str:
    return f"Parallaxes: {catalogue}"


def compare_precision(
    posteriors: pd.DataFrame, catalogue: str, *, published: bool
) -> list[Comparison]:
    """What the paper quotes; beside its values for stars of the `published` kind."""
    found = precision(posteriors)
    lost = len(posteriors) - found.n_stars
    simulated = bool(posteriors.attrs.get("simulated"))
    lines = [
        ("stars de-noised", found.n_stars, None, None if simulated else 1.4e6),
        ("median gain in σ", found.median_gain, None, 1.2),
        ("share that gains over 2×", found.share_above_twofold, None, 0.14),
        ("share improved", found.share_improved, None, 0.83),
        ("mean shift (mas)", found.mean_shift, found.mean_shift_error, 0.0),
    ]
    rows = [
        Comparison(
            _topic(catalogue),
            quantity,
            value,
            error,
            reference if published else None,
            source=PAPER if published and reference is not None else "",
            simulated=simulated,
        )
        for quantity, value, error, reference in lines
    ]
    note = f"{lost:,} more have no result; their flag says why" if lost else ""
    return [replace(rows[0], note=note), *rows[1:], *_zero_point(posteriors, catalogue)]


def _zero_point(posteriors: pd.DataFrame, catalogue: str) -> list[Comparison]:
    if "zero_point" not in posteriors:
        return []
    note, applied = posteriors.attrs["zero_point"], posteriors["zero_point"] != 0
    if release := RELEASES.get(posteriors.attrs.get("release", "")):
        note = f"Stars of {release.title}; zero point: {note}"
    return [
        Comparison(
            _topic(catalogue),
            "median zero point subtracted (mas)",
            posteriors["zero_point"][applied].median() if applied.any() else 0.0,
            simulated=bool(posteriors.attrs.get("simulated")),
            note=f"{note}; subtracted from {applied.sum():,} stars",
        )
    ]


def compare_accuracy(
    scores: pd.DataFrame, catalogue: str, *, simulated: bool
) -> list[Comparison]:
    """`scores` is the result of `validation.score`."""
    overall = scores[scores["subset"] == "all"].set_index("method")
    ours, theirs = overall.loc["de-noised"], overall.loc["catalogue"]
    note = f"{ours['n_stars']:,} stars, against " + (
        "their true parallaxes" if simulated else "later parallaxes"
    )
    lines = [
        ("median absolute error (mas)", "median_absolute_error", "catalogue"),
        ("share within 1σ", "within_1_sigma", "catalogue"),
        ("coverage of the 68% interval", "coverage_68", "nominal"),
        ("coverage of the 95% interval", "coverage_95", "nominal"),
    ]
    references = {**theirs, "coverage_68": 0.68, "coverage_95": 0.95}
    return [
        Comparison(
            _topic(catalogue),
            quantity,
            ours[column],
            reference=references[column],
            source=source,
            simulated=simulated,
            note=note,
        )
        for quantity, column, source in lines
    ]


def compare_cluster(
    stars: pd.DataFrame, parallax: float, *, simulated: bool
) -> list[Comparison]:
    """How the stars towards M67 gather at its known `parallax`."""
    if stars.empty:
        return []
    before, after = (
        float(np.median(np.abs(stars[column] - parallax)))
        for column in ("parallax", "parallax_mean")
    )
    lines = [
        (
            "M67: median parallax (mas)",
            stars["parallax_mean"].median(),
            parallax,
            "truth" if simulated else "Gaia DR3",
        ),
        ("M67: median offset from the cluster (mas)", after, before, "catalogue"),
    ]
    return [
        Comparison(
            _topic("tgas"),
            quantity,
            value,
            reference=reference,
            source=source,
            simulated=simulated,
            note=f"all {len(stars)} stars in the box, members or not",
        )
        for quantity, value, reference, source in lines
    ]


def compare_distance_prior(stars: pd.DataFrame, *, simulated: bool) -> Comparison:
    """The paper finds that it leaves the median star's variance as it was."""
    return Comparison(
        _topic("tgas"),
        "median gain in σ with the distance prior",
        (stars["parallax_error"] / stars["distance_prior_std"]).median(),
        reference=1.0,
        source=PAPER,
        simulated=simulated,
        note=f"{len(stars):,} stars drawn at random",
    )
