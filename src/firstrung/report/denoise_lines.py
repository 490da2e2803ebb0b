"""What `firstrung denoise` says when it is done."""

from collections.abc import Iterator, Mapping

import pandas as pd

from firstrung.denoise.check import Bin
from firstrung.denoise.pipeline import Denoised
from firstrung.denoise.prior.conditional.model import ConditionalPrior
from firstrung.denoise.prior.diagram.model import Prior
from firstrung.denoise.screening import column
from firstrung.denoise.settings import REGION_STARS
from firstrung.releases import BIAS, LINDEGREN, RELEASES, UNTOLD, Release

_MOST_FAILURES = 4
_EL_BADRY = "the errors have El-Badry's factors, which are for EDR3 and DR3"


def describe_run(result: Denoised, out: str, zero_point: str) -> str:
    """`zero_point` is the user's choice."""
    prior = result.prior
    stars = result.stars.dropna(subset=["parallax_mean"])
    lines = _flag_lines(out, result.flags)
    if isinstance(prior, Prior):
        lines += _diagram_lines(prior)
    else:
        lines += [*_conditional_lines(prior), _release_line(stars, prior)]
    if len(stars) and "zero_point" in stars:
        lines.append(_zero_point_line(stars, zero_point))
    if len(stars):
        gain = (column(stars, "parallax_error") / stars["parallax_std"]).median()
        split = stars["multimodal"].mean()
        lines.append(f"Median gain in precision: {gain:.2f}; multimodal: {split:.1%}")
    if sum(result.flags.values()) > REGION_STARS:
        lines.append("With a folder as --out, each region gets its own prior")
    return "\n".join(lines + ["SIMULATED DATA"] * bool(stars.attrs.get("simulated")))


def describe_sky(index: pd.DataFrame, out: str) -> str:
    """`index` is what `gather_regions` returns."""
    counts = index.loc[:, "repeats":].sum()
    flags = counts.drop("repeats").rename({"no_flag": ""})
    lines = _flag_lines(out, flags.to_dict())
    lines.append(f"Regions: {len(index):,}, of up to {index['rows'].max():,} rows")
    attrs = index.attrs
    if release := RELEASES.get(attrs.get("release")):
        line = f"Release: {_title(release)}"
        lines.append(line + f"; given G or RUWE, {_EL_BADRY}" * (release is UNTOLD))
    source = f" ({attrs['zero_point']})" * bool(attrs["corrected"])
    lines.append(f"Zero point: subtracted from {attrs['corrected']:,} stars{source}")
    if repeats := counts["repeats"]:
        lines.append(f"{repeats:,} rows repeat a source_id: do the tables overlap?")
    return "\n".join(lines + ["SIMULATED DATA"] * bool(attrs.get("simulated")))


def _flag_lines(out: str, flags: Mapping[str, int]) -> list[str]:
    rows, plain = sum(flags.values()), flags.get("", 0)
    return [
        f"{out}: {rows:,} rows, {plain:,} de-noised with no flag",
        *(f"  {flag}: {count:,}" for flag, count in sorted(flags.items()) if flag),
    ]


def _diagram_lines(prior: Prior) -> Iterator[str]:
    axes = ", ".join(prior.bands.get(axis, axis) for axis in prior.features.axes)
    origin = f", from {prior.support.stars:,} stars" if prior.support else ""
    yield f"Prior: {len(prior.mixture)} components in {axes}{origin}"
    if (errors := prior.errors).scale != 1 or errors.floor:
        yield f"Parallax errors: scale {errors.scale:g}, floor {errors.floor:g} mas"


def _conditional_lines(prior: ConditionalPrior) -> Iterator[str]:
    names = {"motion": "proper motion", **prior.bands}
    used = ", ".join(names.get(name, name) for name in prior.predictors.used)
    groups = (
        f"; groups that move together: {prior.groups.count}" if prior.groups else ""
    )
    yield f"Prior: from {prior.stars:,} stars, given {used or 'nothing else'}{groups}"
    if prior.cuts:
        yield f"Those stars were cut at {prior.cuts}; the fit allows for that"
    if check := prior.check:
        failures = [_bin_name(one, names) for one in check.failures]
        verdict = f"{len(failures) or 'none'} of {len(check.bins)} bins failed"
        if failures:
            more = "; ..." * (len(failures) > _MOST_FAILURES)
            verdict += f" ({'; '.join(failures[:_MOST_FAILURES])}{more})"
        if check.gain is not None:
            verdict += (
                f"; held-out ln L is {check.gain:+.2f} a star against a broad prior"
            )
        yield f"Check: {verdict}"


def _bin_name(one: Bin, names: dict[str, str]) -> str:
    if one.quantity not in one.limits:
        return "a patch of sky" if one.limits else "the whole table"
    low, high = (
        f"{end:.1f}" if abs(end) < 100 else "" for end in one.limits[one.quantity]
    )
    steps = [low, names.get(one.quantity, one.quantity), high]
    return " < ".join(filter(None, steps))


def _release_line(stars: pd.DataFrame, prior: ConditionalPrior) -> str:
    release = RELEASES[stars.attrs.get("release", UNTOLD.name)]
    line = f"Release: {_title(release)}"
    inflated = "ruwe" in stars or ("g_mag" in stars and prior.errors.learnt)
    if prior.errors.el_badry and inflated:
        line += f"; {_EL_BADRY}"
    return line


def _title(release: Release) -> str:
    return "not told by the table" if release is UNTOLD else release.title


def _zero_point_line(stars: pd.DataFrame, choice: str) -> str:
    source = stars.attrs.get("zero_point", "unknown")
    if choice == "none":
        return "Zero point: none, as the parallaxes are said to be corrected"
    unknown = (stars["zero_point"] == 0) & (choice == "auto")
    if unknown.all():
        shared = stars["shared_error"].median()
        needs = {
            LINDEGREN: "G, a position, nu_eff_used_in_astrometry and pseudocolour",
            BIAS: f"values in {BIAS}",
        }.get(source, "Gaia EDR3, DR3 or DR4, with its zero point's columns")
        return (
            f"Zero point: unknown, so the intervals allow for {shared:.2f} mas. It "
            f"takes {needs}; or give --zero-point"
        )
    median = stars["zero_point"][~unknown].median()
    share = f"{100 * unknown.mean():.2g}%"
    others = f"; unknown for {share} of the stars" * bool(unknown.any())
    return f"Zero point: {median:+.3f} mas subtracted, in the median ({source}){others}"
