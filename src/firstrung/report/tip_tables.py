"""Tables 1 to 4 of Li et al. 2022, and those of the calibration's checks, as text."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import pandas as pd

from firstrung.fitting.result import Estimate
from firstrung.report.formats import number, with_error
from firstrung.tip.adopt import AdoptedTip, likelihood_ratio
from firstrung.tip.calibration.result import Calibration, Line
from firstrung.tip.field.result import REJECTED, FieldFit
from firstrung.tip.literature import CALIBRATIONS, FIELD, Published
from firstrung.tip.result import Fit

MODEL_TITLES = {"paper": "the paper's model", "populations": "the populations' model"}
PRIOR_TITLES = {
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "colour_step": "colour step at the tip",
    "colour_slope_above": "colour slope above it",
    "parallax_offset": "parallax offset",
    "error_scale": "error scale",
    "zero_point": "zero point of I",
    "extinction_scale": "extinction scale",
}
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


def sample_table(giants: pd.DataFrame) -> pd.DataFrame:
    """Table 1: the first ten stars of the sample."""
    first = giants.head(10)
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
        results.append(
            Published(FIELD, f"{run}, two populations", ours.tip, ours.total)
        )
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
    def row(line: Line) -> dict[str, str]:
        # The offset is shown in µas.
        unit, digits = (1000, 1) if line.name == "parallax_offset" else (1, 2)
        prior, fitted = (
            with_error(unit * pair[0], unit * pair[1], digits) if pair else ""
            for pair in (line.prior, line.fitted)
        )
        return {
            "Source": PRIOR_TITLES[line.name] + " (µas)" * (unit > 1),
            "Error": number(line.error),
            "Prior": prior,
            "Posterior": fitted,
            "Shift for mean ∓ σ": ", ".join(number(x, sign="+") for x in line.shifts),
            "The prior's source": line.method,
        }

    rows = [
        {"Source": "the stars", "Error": number(ours.statistical)},
        *map(row, ours.lines),
        {"Source": "total", "Error": number(ours.total)},
    ]
    return _table(rows, "The error budget of the tip, in mag.").fillna("")


def model_table(fit: FieldFit) -> pd.DataFrame:
    """The parameters of a calibration that are no part of its budget."""
    rows = {n: _estimate(fit[n]) for n in fit.values if n not in ("tip", *PRIOR_TITLES)}
    sides = (
        [r for r in rows.items() if ("colour" in r[0]) == c] for c in (False, True)
    )
    cells = [(*a, *b) for a, b in zip_longest(*sides, fillvalue=("", ""))]
    return _table(cells, "The Galaxy.", ["Density", "Value", "Colours", "Value "])


def goodness_table(bins: pd.DataFrame) -> pd.DataFrame:
    """`bins` are those of each model's `Goodness`, with model, p_all and rejected."""
    p_values = {
        MODEL_TITLES[model]: dict(zip(own["quantity"], own["p_value"], strict=True))
        | {"all together": own["p_all"].iloc[0]}
        for model, own in reversed(list(bins.groupby("model", sort=False)))
    }
    table = pd.DataFrame(p_values).map(number).reset_index(names="Counts in")
    return _table(table, "The p-values of goodness of fit.")


def misfits(bins: pd.DataFrame) -> dict[str, str]:
    """For each model that the stars reject, a sentence that says in what."""
    sentences = {}
    for model, own in bins[bins["rejected"]].groupby("model"):
        first = own.iloc[0]
        least = max(REJECTED, 1.001 / (first["mocks"] + 1))
        failed = ", ".join(own["quantity"][own["p_value"] <= least].unique())
        sentences[model] = (
            f"{MODEL_TITLES[model]} does not fit these stars (p ≤ {first['p_all']:.3f})"
            + f": it fails in {failed}" * bool(failed)
        )
    return sentences


def scenario_table(
    tips: Mapping[str, AdoptedTip], calibrations: Mapping[str, Calibration]
) -> pd.DataFrame:
    """The first is the baseline."""
    baseline = next(iter(tips.values())).tip
    calibrated = {n: with_error(one.tip, one.total) for n, one in calibrations.items()}
    rows = (
        {
            "Scenario": name,
            "Stars": adopted.n_stars,
            "Tip": number(adopted.tip),
            "Statistical": number(adopted.statistical),
            "Systematic": number(adopted.systematic),
            "Shift": number(adopted.tip - baseline, sign="+"),
            **({"Disc and halo": calibrated.get(name, "")} if calibrated else {}),
        }
        for name, adopted in tips.items()
    )
    return _table(rows, "The tip by the paper's recipe in each scenario.")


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
