"""From a field's artificial stars to its completeness, bias and scatter."""

from typing import Any

import numpy as np
import pandas as pd

from firstrung.errors import InputError
from firstrung.tables.read import standardise
from firstrung.tip.galaxy.bands import Filters
from firstrung.tip.galaxy.cuts import dolphot_stars, place_cuts, quality_cuts
from firstrung.tip.galaxy.reading import ARTIFICIAL_COLUMNS, read_field, without_marks
from firstrung.tip.galaxy.response import Response, measured_loss, measured_response
from firstrung.tip.galaxy.settings import FieldSettings

# No photometry typically misses an artificial star by this much, in mag.
_MOST_BIAS = 1.0


def read_trials(table: Any, source: str, settings: FieldSettings) -> pd.DataFrame:
    """A table of mag_in, mag_out and perhaps colour_in."""
    columns = {n: c for n, c in settings.columns.items() if n in ARTIFICIAL_COLUMNS}
    required, optional = ["mag_in", "mag_out"], ["colour_in"]
    return standardise(table, required, optional, columns=columns, source=source)


def dolphot_trials(
    fakes: pd.DataFrame,
    source: str,
    settings: FieldSettings,
    stars: pd.DataFrame,
    pivot: float,
) -> pd.DataFrame:
    """DOLPHOT's artificial stars as `read_trials` gives them, cut as `stars` were."""
    bands = stars.attrs["bands"]
    pair = bands.get("colour", bands["mag"]).split("-")
    out = read_field(fakes, source, settings, errors=True)
    coloured = out.filter(["colour"]).notna().all(axis=1).to_numpy()
    found = dolphot_stars(fakes, pair) & coloured
    for _, passes in quality_cuts(out, settings):
        found = found & passes
    trials = pd.DataFrame(
        {"mag_in": fakes[f"{bands['mag']}_in"], "mag_out": out["mag"].where(found)}
    )
    if len(pair) == 2:
        trials["colour_in"] = fakes[f"{pair[0]}_in"] - fakes[f"{pair[1]}_in"]
    outside = [passes for _, passes in place_cuts(fakes, settings, stars, pivot)]
    return trials[np.all(outside, axis=0)] if outside else trials


def measure_trials(
    trials: pd.DataFrame, source: str, settings: FieldSettings, filters: Filters
) -> tuple[Response, list[tuple[float, float]]]:
    """The response, and each band's `measured_loss`, in dereddened magnitudes."""
    mag_in, mag_out = (
        without_marks(trials[name].to_numpy()) - (settings.extinction or 0)
        for name in ("mag_in", "mag_out")
    )
    if abs(bias := pd.Series(mag_out - mag_in).median()) > _MOST_BIAS:
        raise InputError(
            f"{source}: mag_out is typically {bias:+.1f} mag from mag_in; it must be "
            "the measured magnitude in the same band, and not a difference"
        )
    put_in, other = np.isfinite(mag_in), None
    if "colour_in" in trials:
        colour = trials["colour_in"].to_numpy() - settings.reddening
        low, high = settings.colour_range or (-np.inf, np.inf)
        put_in &= (low <= colour) & (colour <= high)
        other = (mag_in - colour if filters.mag_is_bluer else mag_in + colour)[put_in]
    mag_in, mag_out = mag_in[put_in], mag_out[put_in]
    try:
        response = measured_response(mag_in, mag_out)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return response, measured_loss(mag_in, other, np.isfinite(mag_out))
