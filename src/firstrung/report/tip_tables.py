"""Tables 1 to 4 of Li et al. 2022, and those of the calibration's checks, as text."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from firstrung.fitting.result import Estimate
from firstrung.report.formats import number, with_error
from firstrung.tip.adopt import AdoptedTip, likelihood_ratio
from firstrung.tip.calibration.result import Calibration, Line
from firstrung.tip.literature import CALIBRATIONS, FIELD, Published
from firstrung.tip.result import FieldFit, Fit

_SAMPLE_COLUMNS = {
    "g_mag": "G",
    "bp_rp": "BP−RP",
    "mag": "I",
    "mag_error": "σ(I)",
    "parallax": "ϖ (mas)",
    "parallax_error": "σ(ϖ)",
    "sin_b": "sin |b|",
    "extinction": "A(I)",
    "extinction_error": "σ(A)",
}


def sample_table(giants: pd.DataFrame, rows: int = 10) -> pd.DataFrame:
    """Table 1: the first stars of the sample."""
    first = giants.head(rows)
    table = {"Source": first["source_id"].astype(str)} if "source_id" in first else {}
    known = {name: title for name, title in _SAMPLE_COLUMNS.items() if name in first}
    table |= {title: first[name].map(number) for name, title in known.items()}
    return _table(
        table, f"The first of the {len(giants):,} field giants of the sample."
    )


def paper_budget_table(
    adopted: AdoptedTip, recovery: pd.DataFrame | None
) -> pd.DataFrame:
    """Table 2: the paper's two errors, and the gain from later Gaia releases."""
    statistical, systematic = number(adopted.statistical), number(adopted.systematic)
    rows = [
        ("Maximum likelihood", statistical, "", "0.05"),
        ("β", "", systematic, "0.09"),
        ("Total", statistical, systematic, "0.05, 0.09"),
    ]
    if recovery is not None:
        error = recovery.set_index("experiment")["median_error"]
        for survey, published in (("DR3", "3.1×"), ("DR4", "3.6×")):
            gain = error["APASS, β = 0.8"] / error[f"{survey}, β = 0.8"]
            rows.append((f"Gain of {survey} over APASS", f"{gain:.2f}×", "", published))
    columns = ["Source of error", "Statistical", "Systematic", "Li et al. 2022"]
    return _table(
        rows, "Errors of the tip in mag, and the forecast from mocks.", columns
    )


def beta_table(
    fits: Mapping[str, FieldFit], galaxies: Mapping[str, Fit]
) -> pd.DataFrame:
    """Table 3: the tip for each β, tested against the fit in which β is free."""
    free = next(fit for fit in fits.values() if not fit["beta"].fixed)

    def row(name: str, fit: FieldFit) -> dict[str, str]:
        statistic, p_value = likelihood_ratio(fit, free) or (None, None)
        return {
            "Fit": name,
            "β": _estimate(galaxies.get(name, fit)["beta"]),
            "α": _estimate(fit["alpha"], 2),
            "γ": _estimate(fit["gamma"], 2),
            "Tip": _estimate(fit["tip"]) if fit.usable else "no result",
            "68% interval": _interval(fit["tip"]) if fit.usable else "",
            "h (kpc)": _estimate(fit["scale_height"], 2),
            "ln L": number(fit.log_likelihood, 2),
            "2Δ ln L": number(statistic, 2),
            "p": "" if p_value is None else f"{p_value:.2g}",
        }

    rows = [row(name, fit) for name, fit in fits.items()]
    return _table(rows, "The Milky Way's tip for each β, tested against β free.")


def own_calibrations(adopted: AdoptedTip, ours: Calibration | None) -> list[Published]:
    run = "SIMULATED" if adopted.simulated else "This run"
    results = [
        Published(FIELD, f"{run}, the paper's recipe", adopted.tip, adopted.total)
    ]
    if ours:
        results.append(Published(FIELD, f"{run}, whole budget", ours.tip, ours.total))
    return results


def literature_table(own: list[Published]) -> pd.DataFrame:
    """Table 4: calibrations since 2017."""
    rows = (
        {
            "Anchor": entry.anchor,
            "Study": entry.study,
            "I of the tip": number(entry.apparent),
            "A(I)": number(entry.extinction),
            "M(I)": number(entry.tip),
            "σ": number(entry.error),
        }
        for entry in (*CALIBRATIONS, *own)
    )
    return _table(rows, "Calibrations of the tip in the I band since 2017.")


def budget_table(ours: Calibration) -> pd.DataFrame:
    lines = [
        Line(
            "statistical", ours.statistical, "profile interval with the shape held", []
        ),
        *ours.lines,
        Line("total", ours.total, "in quadrature", []),
    ]
    rows = (
        {
            "Source": line.name,
            "Error": number(line.error),
            "Method": line.method,
            "Shifts": ", ".join(number(shift, sign="+") for shift in line.shifts),
        }
        for line in lines
    )
    return _table(rows, "The error budget of the tip, in mag.")


def scenario_table(tips: Mapping[str, AdoptedTip]) -> pd.DataFrame:
    """The first is the baseline."""
    baseline = next(iter(tips.values())).tip
    rows = (
        {
            "Scenario": name,
            "Stars": adopted.n_stars,
            "Tip": number(adopted.tip),
            "Statistical": number(adopted.statistical),
            "Systematic": number(adopted.systematic),
            "Shift": number(adopted.tip - baseline, sign="+"),
        }
        for name, adopted in tips.items()
    )
    return _table(rows, "The tip by the paper's recipe in each scenario.")


def density_table(fits: Mapping[str, FieldFit], chosen: str) -> pd.DataFrame:
    def row(name: str, fit: FieldFit) -> dict[str, str]:
        law = list(fit.values.items())[4:]
        gain = fit.log_likelihood - fits[chosen].log_likelihood
        return {
            "Density law": name + " (chosen)" * (name == chosen),
            "Middle of interval": with_error(*fit.central_tip)
            if fit.usable
            else "no result",
            "Δ ln L": number(gain, 1),
            "Parameters": ", ".join(f"{key} {value:.3g}" for key, value in law),
            "Problems": "; ".join(fit.problems),
        }

    return _table([row(name, fit) for name, fit in fits.items()], "Density laws.")


def recovery_table(recovery: pd.DataFrame) -> pd.DataFrame:
    def row(mocks: Any) -> dict[str, str]:
        return {
            "Experiment": mocks.experiment,
            "Mocks (failed)": f"{mocks.mocks:,} ({mocks.failed})",
            "Bias": with_error(mocks.bias, mocks.bias_error, 4),
            "Scatter": number(mocks.scatter),
            "Pull σ": number(mocks.pull_std, 2),
            "Coverage (%)": with_error(
                100 * mocks.coverage, 100 * mocks.coverage_error, 1
            ),
            "Calibrated Δ ln L": number(mocks.drop, 2),
            "Calibrated coverage (%)": number(100 * mocks.calibrated_coverage, 1),
            "Shift by G cut": number(mocks.shift_by_g, 4),
            "By colour cut": number(mocks.shift_by_colour, 4),
        }

    return _table(map(row, recovery.itertuples()), "Injection and recovery of the tip.")


def _table(rows: Any, caption: str, columns: list[str] | None = None) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=columns)
    table.attrs["caption"] = caption
    return table


def _estimate(estimate: Estimate, digits: int = 3) -> str:
    bound = " (bound)" if estimate.at_bound else ""
    return with_error(estimate.value, estimate.error, digits) + bound


def _interval(estimate: Estimate) -> str:
    return f"{number(estimate.lower)} to {number(estimate.upper)}"
