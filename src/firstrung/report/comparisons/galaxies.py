"""A galaxy's fit as a row of a table, and beside its true or published values."""

from collections.abc import Iterator
from typing import Any

from firstrung.report.comparisons.lines import Comparison
from firstrung.tip.galaxy.result import GalaxyFit

OTHER_FIELD = "not the paper's field; it gives no window, colour cut or slopes"


def galaxy_row(name: str, kind: str, fit: GalaxyFit) -> dict[str, Any]:
    cells: dict[str, Any] = {"galaxy": name, "fit": kind, "stars": fit.n_stars}
    for parameter, estimate in fit.parameters.items():
        cells |= {parameter: estimate.value, f"{parameter}_error": estimate.half_width}
    return cells | {
        "tip_bootstrap_error": fit.resampled_tip and fit.resampled_tip.error,
        "sobel_edge": fit.sobel_edge,
        "contrast": fit.contrast,
        "converged": fit.converged,
        "simulated": fit.simulated,
        "notes": "; ".join(fit.problems + fit.notes),
    }


def compare_galaxy(
    name: str, fit: GalaxyFit, published: dict[str, Any]
) -> Iterator[Comparison]:
    truth = fit.truth or {}
    known = {key: {"value": value, "source": "truth"} for key, value in truth.items()}
    results = [("tip", "tip (mag)", fit.cautious_tip), ("beta", "β", fit["beta"])]
    for parameter, label, estimate in results:
        reference: dict[str, Any] = (known | published).get(parameter, {})
        source = reference.get("source", "")
        yield Comparison(
            "Galaxies",
            f"{name} {label}",
            estimate.value,
            estimate.half_width,
            reference.get("value"),
            reference.get("error"),
            source,
            fit.simulated,
            OTHER_FIELD if source == "Li et al. 2022" else "",
        )
