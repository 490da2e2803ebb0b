"""The model of a galaxy's colour-magnitude diagram. docs/galaxies.md states it.

Colours are scaled to V−I (`bands.py`). With x the true magnitude less the tip at the
star's colour, the stars per unit of magnitude and colour are

    loss × (red giants + asymptotic giants + red clump + background).

Below the onset of the asymptotic giants, and where dust dims none, the two kinds of
giant add up to the broken power law in x (Li et al. 2022, Eq. 7).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.colour import BLUEST, ColourLaw, reddening
from firstrung.branch.luminosity import LN_10, Shape, smeared, smeared_afar
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.vector_math import exp, log
from firstrung.tip.galaxy.bands import PIVOT

SEQUENCES = ("poor", "rich", "asymptotic")
BACKGROUNDS = ("plume", "supergiants", "faint", "foreground")
# A point of the model is an array in this order. A level is ln(stars per mag), and
# every width, share and `beta` is held as its logarithm or its log-odds.
NAMES = (
    *("level", "alpha", "beta", "gamma", "tip_slope", "tip_curvature", "blur", "noise"),
    *("dimmed_share", "dimming", "rich_share", "early_share"),
    *("onset", "onset_width", "young_share", "slope_above"),
    *(
        f"{kind}_{part}"
        for kind in SEQUENCES
        for part in ("colour", "slope", "bend", "width", "narrowing")
    ),
    *(f"clump_{part}" for part in ("level", "depth", "height", "colour", "width")),
    *(
        f"{kind}_{part}"
        for kind in BACKGROUNDS
        for part in ("level", "slope", "colour", "width")
    ),
    *("red_limit", "red_softness", "blue_limit", "blue_softness"),
)
_LEVEL, _ALPHA, _BETA, _GAMMA, _TIP_SLOPE, _TIP_CURVATURE, _BLUR, _NOISE = range(8)
_DIMMED_SHARE, _DIMMING, _RICH_SHARE, _EARLY_SHARE = range(8, 12)
_ONSET, _ONSET_WIDTH, _YOUNG_SHARE, _SLOPE_ABOVE = range(12, 16)
_SEQUENCES, _CLUMP, _BACKGROUNDS, _LOSS = map(
    NAMES.index, ("poor_colour", "clump_level", "plume_level", "red_limit")
)
# The first two backgrounds are the galaxy's young stars, whose levels and colours hold
# at the tip. Each background reddens by this much a magnitude towards the bright.
_YOUNG = 2
_TILTS = (0.0, 0.12, 0.0, 0.0)
# Noise makes a skewed sequence more nearly Gaussian. That is followed by lowering the
# bluest colour by this many errors, and widening the logarithm to match.
NOISE_REACH = 4.0
# Stars per square magnitude that belong to nothing, so that no one star decides a fit.
STRAYS = 0.02
# Below this x the branch's colour has stopped changing.
_FOOT = 5.0
_PEAK = 1 / math.sqrt(2 * math.pi)


class Cells(NamedTuple):
    """Where the model is evaluated: rows of magnitude, each a run of cells in colour.

    Attributes:
        starts: The first cell of each row, and then the number of cells.
        mag: Each row's true magnitude, which is the measured one less any bias.
        variance: Of the magnitudes in a row, from their errors and its height.
        colour_error: The quoted error of a colour in each row.
        colour, width, area: Of each cell.
        ln_excess: ln(colour − BLUEST + NOISE_REACH colour_error); NaN where bluer.
        blue: Each cell's magnitude in the blue band.
        middle: The magnitude at which the levels of the other backgrounds hold.
        coloured: False for a table of one band, which has one cell a row.
    """

    starts: NDArray[np.int64]
    mag: NDArray[np.float64]
    variance: NDArray[np.float64]
    colour_error: NDArray[np.float64]
    colour: NDArray[np.float64]
    width: NDArray[np.float64]
    area: NDArray[np.float64]
    ln_excess: NDArray[np.float64]
    blue: NDArray[np.float64]
    middle: float
    coloured: bool


def expected_stars(cells: Cells, tip: float, point: NDArray) -> tuple[NDArray, NDArray]:
    """The stars in each cell, and their logarithm's derivatives by `NAMES`."""
    stars = np.empty(len(cells.colour))
    slopes = np.zeros((len(stars), len(NAMES)))
    _evaluate(cells, tip, point, np.exp(point), stars, slopes)
    return stars, slopes


def dimming(colour: float, point: NDArray) -> float:
    """How much fainter the tip is at this colour than at the pivot."""
    redder = colour - PIVOT
    return float((point[_TIP_SLOPE] + point[_TIP_CURVATURE] * redder) * redder)


@kernel
def _evaluate(
    cells: Cells,
    tip: float,
    point: NDArray,
    raised: NDArray,
    stars: NDArray,
    slopes: NDArray,
) -> None:
    """`raised` is exp(point). Each part adds its own derivatives to `slopes`."""
    tracks, levels = np.empty((len(SEQUENCES), 7)), np.empty(len(_TILTS))
    for row in range(len(cells.mag)):
        depth, from_middle = cells.mag[row] - tip, cells.mag[row] - cells.middle
        below, above = min(max(depth, 0.0), _FOOT), min(max(-depth, 0.0), 2.0)
        noise = (raised[_NOISE] * cells.colour_error[row]) ** 2
        _follow(point, raised, below, above, cells.colour_error[row], noise, tracks)
        for kind in range(len(_TILTS)):
            at = _BACKGROUNDS + 4 * kind
            offset = depth if kind < _YOUNG else from_middle
            levels[kind] = exp(point[at] + LN_10 * point[at + 1] * offset)
        clump_z = (depth - point[_CLUMP + 1]) / raised[_CLUMP + 2]
        clump = _PEAK * exp(point[_CLUMP] - point[_CLUMP + 2] - 0.5 * clump_z**2)
        red_z = (cells.mag[row] - point[_LOSS]) / raised[_LOSS + 1]
        red_kept = 1 / (1 + exp(red_z))

        for cell in range(cells.starts[row], cells.starts[row + 1]):
            by, colour = slopes[cell], cells.colour[cell]
            # A cell's width is taken for a scatter, a little wider lest it alias.
            grain = cells.width[cell] ** 2 / 8
            total = STRAYS
            if not cells.coloured or cells.ln_excess[cell] > -30:
                total += _giants(
                    cells, row, cell, depth, below, above, point, raised, tracks, by
                )

            if abs(clump_z) < 7:
                part = clump
                if cells.coloured:
                    part = _in_colour(
                        part, colour, 0.0, _CLUMP + 3, point, raised, noise, grain, by
                    )
                by[_CLUMP] = part
                by[_CLUMP + 1] = part * clump_z / raised[_CLUMP + 2]
                by[_CLUMP + 2] = part * (clump_z**2 - 1)
                total += part
            for kind in range(len(_TILTS)):
                at, part = _BACKGROUNDS + 4 * kind, levels[kind]
                offset = depth if kind < _YOUNG else from_middle
                if cells.coloured:
                    tilt = -_TILTS[kind] * offset
                    part = _in_colour(
                        part, colour, tilt, at + 2, point, raised, noise, grain, by
                    )
                by[at], by[at + 1] = part, part * LN_10 * offset
                total += part
            inverse = 1 / total
            for index in range(_LOSS):
                by[index] *= inverse

            kept = red_kept
            by[_LOSS] = (1 - red_kept) / raised[_LOSS + 1]
            by[_LOSS + 1] = (1 - red_kept) * red_z
            if cells.coloured:
                blue_z = (cells.blue[cell] - point[_LOSS + 2]) / raised[_LOSS + 3]
                blue_kept = 1 / (1 + exp(blue_z))
                by[_LOSS + 2] = (1 - blue_kept) / raised[_LOSS + 3]
                by[_LOSS + 3] = (1 - blue_kept) * blue_z
                kept *= blue_kept
            stars[cell] = total * kept * cells.area[cell] + 1e-100


@inline
def _follow(
    point: NDArray,
    raised: NDArray,
    below: float,
    above: float,
    error: float,
    noise: float,
    tracks: NDArray,
) -> None:
    """Fill `tracks` with each sequence's colours in one row of cells.

    The columns of `tracks` are:
        0: The mean of `ln_excess`.
        1, 2: Its variance, from the sequence's own width and from the noise.
        3: Its derivative by ln(colour − BLUEST).
        4: The factor from a variance in colour to one in `ln_excess`.
        5, 6: The derivatives of ln(colour − BLUEST) by the slope and by the bend.
    """
    for kind in range(len(SEQUENCES)):
        at = _SEQUENCES + 5 * kind
        slope, bend = point[at + 1], point[at + 2]
        law = ColourLaw(
            BLUEST + raised[at],
            slope,
            bend * slope,
            point[_SLOPE_ABOVE],
            raised[at + 3],
            point[at + 4],
            BLUEST,
        )
        # Past its turning point the curve stays level.
        along = min(below, 0.5 / bend) if bend > 0 else below
        excess = raised[at] * exp(reddening(law, along, above))
        lifted = excess + NOISE_REACH * error
        own = (law.width * exp(-law.narrowing * below) * excess / lifted) ** 2
        tracks[kind, 0] = log(lifted)
        tracks[kind, 1] = own
        tracks[kind, 2] = noise / lifted**2
        tracks[kind, 3] = excess / lifted
        tracks[kind, 4] = 1 / lifted**2
        tracks[kind, 5] = (bend * along - 1) * along
        tracks[kind, 6] = slope * along**2


@inline
def _giants(
    cells: Cells,
    row: int,
    cell: int,
    depth: float,
    below: float,
    above: float,
    point: NDArray,
    raised: NDArray,
    tracks: NDArray,
    by: NDArray,
) -> float:
    """The giants of both kinds in one cell, per square magnitude."""
    redder = cells.colour[cell] - PIVOT
    x = depth - (point[_TIP_SLOPE] + point[_TIP_CURVATURE] * redder) * redder
    rate, bright_rate = LN_10 * point[_ALPHA], LN_10 * point[_GAMMA]
    variance = cells.variance[row] + raised[_BLUR] ** 2
    scatter = math.sqrt(variance)
    edge = _PEAK / scatter * exp(-0.5 * x * x / variance)
    # With a step of 1, this is the asymptotic giants, who go on below the tip.
    both, by_tip, both_by_alpha, whole, by_gamma = _smeared(
        x, scatter, (0.0, rate, 1.0, bright_rate)
    )
    whole /= LN_10
    whole_by_x = rate * whole + edge
    both_by_variance = 0.5 * (rate * whole_by_x - bright_rate * (by_tip + whole_by_x))

    # The dimmed giants are missing from just below the tip: a falling power law.
    dimmed = raised[_DIMMED_SHARE] / (1 + raised[_DIMMED_SHARE])
    fall = rate - 1 / raised[_DIMMING]
    _, _, gap_by_alpha, gap, _ = _smeared(x, scatter, (0.0, fall, 1.0, 0.0))
    gap /= LN_10
    gap_by_x = fall * gap + edge
    faint, faint_by_x = whole - dimmed * gap, whole_by_x - dimmed * gap_by_x
    faint_by_variance = 0.5 * (
        rate * whole_by_x
        - dimmed * fall * gap_by_x
        - (1 - dimmed) * edge * x / variance
    )

    # A logistic curve's variance is π²/3 times its width squared.
    softness = math.sqrt(raised[_ONSET_WIDTH] ** 2 + 0.304 * cells.variance[row])
    onset_z = (x + point[_ONSET]) / softness
    # Above their onset only the young ones are left.
    young = raised[_YOUNG_SHARE] / (1 + raised[_YOUNG_SHARE])
    onset = 1 / (1 + exp(-onset_z))
    begun = young + (1 - young) * onset
    above_share = exp(-LN_10 * raised[_BETA])
    rich = raised[_RICH_SHARE] / (1 + raised[_RICH_SHARE])
    red = raised[_LEVEL] * (1 - above_share)
    old = raised[_LEVEL] * above_share * begun
    if cells.coloured:
        early = raised[_EARLY_SHARE] / (1 + raised[_EARLY_SHARE])
        on_poor = red * faint * (1 - rich) + old * both * early
        on_rich, on_late = red * faint * rich, old * both * (1 - early)
        poor_p = _on_track(cells, cell, 0, on_poor, below, above, tracks, by)
        rich_p = _on_track(cells, cell, 1, on_rich, below, above, tracks, by)
        late_p = _on_track(cells, cell, 2, on_late, below, above, tracks, by)
        by[_RICH_SHARE] = on_rich * (1 - rich) * (rich_p - poor_p)
        by[_EARLY_SHARE] = on_late * early * (poor_p - late_p)
        red *= poor_p + rich * (rich_p - poor_p)
        old *= late_p + early * (poor_p - late_p)

    by[_LEVEL] = red * faint + old * both
    by[_ALPHA] = (red + old) * both_by_alpha - red * dimmed * gap_by_alpha
    by[_DIMMED_SHARE] = -red * gap * dimmed * (1 - dimmed)
    by[_DIMMING] = -red * dimmed * gap_by_alpha / (LN_10 * raised[_DIMMING])
    by[_GAMMA] = old * by_gamma
    by[_BETA] = (
        LN_10
        * raised[_BETA]
        * (red * faint * above_share / (1 - above_share) - old * both)
    )
    by[_BLUR] = (
        2 * raised[_BLUR] ** 2 * (red * faint_by_variance + old * both_by_variance)
    )
    missing = old * both * (1 - young) * (1 - onset) / begun
    by[_YOUNG_SHARE] = missing * young
    by[_ONSET] = missing * onset / softness
    by[_ONSET_WIDTH] = (
        -missing * onset * onset_z * (raised[_ONSET_WIDTH] / softness) ** 2
    )
    by_x = red * faint_by_x - old * by_tip + by[_ONSET]
    by[_TIP_SLOPE], by[_TIP_CURVATURE] = -by_x * redder, -by_x * redder**2
    return by[_LEVEL]


@inline
def _smeared(x: float, scatter: float, shape: Shape) -> Any:
    """Most cells are far from the tip."""
    if abs(x) > scatter * (7 + max(abs(shape[1]), abs(shape[3])) * scatter):
        return smeared_afar(x, scatter, shape)
    return smeared(x, scatter, shape)


@inline
def _on_track(
    cells: Cells,
    cell: int,
    kind: int,
    stars: float,
    below: float,
    above: float,
    tracks: NDArray,
    by: NDArray,
) -> float:
    """p(colour) on one sequence, which has `stars` per magnitude."""
    own, noise, lift = tracks[kind, 1], tracks[kind, 2], tracks[kind, 3]
    variance = own + noise + cells.width[cell] ** 2 / 8 * tracks[kind, 4]
    pull = (cells.ln_excess[cell] - tracks[kind, 0]) / variance
    square = pull * pull * variance
    density = _PEAK / math.sqrt(variance) * exp(-0.5 * square - cells.ln_excess[cell])
    by_variance = stars * density * (square - 1) / variance
    by_curve = stars * density * pull * lift + by_variance * (own - lift * variance)
    at = _SEQUENCES + 5 * kind
    by[at] = by_curve
    by[at + 1], by[at + 2] = by_curve * tracks[kind, 5], by_curve * tracks[kind, 6]
    by[at + 3], by[at + 4] = by_variance * own, -by_variance * own * below
    by[_SLOPE_ABOVE] += by_curve * above
    by[_NOISE] += by_variance * noise
    return density


@inline
def _in_colour(
    stars: float,
    colour: float,
    shift: float,
    at: int,
    point: NDArray,
    raised: NDArray,
    noise: float,
    grain: float,
    by: NDArray,
) -> float:
    """`stars` times a Gaussian in colour, whose mean and width stand at `at`."""
    own = raised[at + 1] ** 2
    precision = 1 / (own + noise + grain)
    offset = colour - point[at] - shift
    square = offset * offset * precision
    if square > 60:
        return 0.0
    stars *= _PEAK * math.sqrt(precision) * exp(-0.5 * square)
    by_variance = stars * (square - 1) * precision
    by[at], by[at + 1] = stars * offset * precision, by_variance * own
    by[_NOISE] += by_variance * noise
    return stars
