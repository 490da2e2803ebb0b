"""The default distances of real Gaia and Hipparcos stars, against known ones.

    FIRSTRUNG_DATA=... python benchmarks/distances.py [globulars open pleiades ...]

Beside them stand one over the parallax, and the geometric distance of Bailer-Jones et
al. (2021) from their published prior. Their photogeometric distance cannot be computed
here. The columns of truth and membership are taken out before any fit.
"""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from firstrung import denoise_table, read_stars, read_table

DATA = Path(os.environ.get("FIRSTRUNG_DATA", "resources"))
LEVELS = {"q025": 0.025, "q16": 0.16, "q50": 0.5, "q84": 0.84, "q975": 0.975}
TRUTHS = ["memberprob", "qflag", "true_parallax", "probs_final", "membs_select"]
# Of Cepheids, besides the distance itself: all that follows from it or the period.
KEPT_OF_CEPHEIDS = r"^(source_id|l|b|parallax.*|ruwe|phot_.*)$"


@cache
def moduli():
    table = pd.read_csv(DATA / "gaia/moduli.csv")
    return table.set_index("table")["distance_modulus"]


@cache
def published_priors():
    return pd.read_csv(DATA / "gaia/bailer_jones_2021_prior.csv.gz")


def geometric(stars):
    """Bailer-Jones' quantiles, in pc, of the parallax less any known zero point."""
    identifiers = stars["source_id"].astype(str).str.split().str[-1].astype("int64")
    prior = published_priors().iloc[identifiers.to_numpy() >> 49]
    length, alpha, beta = prior[["GGDrlen", "GGDalpha", "GGDbeta"]].to_numpy().T
    parallax = (stars["parallax"] - stars["zero_point"]).to_numpy()
    grid = np.geomspace(20, 2e5, 1500)[:, None]
    density = (beta + 1) * np.log(grid) - (grid / length) ** alpha
    density -= ((parallax - 1000 / grid) / stars["parallax_error"].to_numpy()) ** 2 / 2
    mass = np.exp(density - density.max(axis=0)).cumsum(axis=0)
    return {n: grid[(mass < x * mass[-1]).sum(axis=0), 0] for n, x in LEVELS.items()}


def inverted(stars):
    """A parallax that is not positive stands for 1,000 kpc."""
    parallax, error = stars["parallax"] - stars["zero_point"], stars["parallax_error"]
    steps = zip(LEVELS, (1.96, 0.994, 0, -0.994, -1.96), strict=True)
    return {n: 1000 / np.maximum(parallax + x * error, 1e-3) for n, x in steps}


def scores(stars, distance):
    """By method: the median |error| and error of the modulus, and both coverages."""
    methods = {
        "1 / parallax": inverted(stars),
        "Bailer-Jones": geometric(stars),
        "firstrung": {name: stars[f"distance_{name}"] for name in LEVELS},
    }
    rows = {}
    for method, ends in methods.items():
        ends = {
            name: np.asarray(end) / np.asarray(distance) for name, end in ends.items()
        }
        error = 5 * np.log10(ends["q50"])
        rows[method] = {
            "error": np.median(np.abs(error)),
            "bias": np.median(error),
            "68%": np.mean((ends["q16"] < 1) & (ends["q84"] > 1)),
            "95%": np.mean((ends["q025"] < 1) & (ends["q975"] > 1)),
        }
    return pd.DataFrame(rows).T.stack()


def denoised(table, **options):
    return denoise_table(table.drop(columns=TRUTHS, errors="ignore"), **options).stars


def parsecs(name):
    return 10 ** (1 + moduli()[name] / 5)


def globulars():
    """Members of globular clusters, de-noised among all the stars of their cones."""
    rows = {}
    for name in moduli().filter(like="globulars/").index:
        table = read_table(DATA / "gaia" / name)
        members = denoised(table, zero_point="none")[table["memberprob"] > 0.9]
        row = scores(members, parsecs(name))
        faint = scores(members[members["mag"] > 19.5], parsecs(name))
        row.update(faint.filter(like="bias"))
        rows[Path(name).name.split(".")[0]] = row.rename({"bias": "bias, G > 19.5"})
    table = pd.DataFrame(rows).T
    return pd.concat([table, table.median().to_frame("median").T])


def open_clusters():
    """Twelve members each of 640 clusters: those whose parallax is under ten errors."""
    table = read_table(DATA / "gaia/open_cluster_stars.csv.gz")
    far = table["true_parallax"] < 10 * table["parallax_error"]
    truth = 1000 / table["true_parallax"][far]
    cases = {"default": {}, "no proper motion": {"proper_motion": False}}
    return pd.DataFrame(
        {
            case: scores(denoised(table, zero_point="none", **options)[far], truth)
            for case, options in cases.items()
        }
    ).T


def pleiades():
    """A deep cone: posterior means less parallaxes (mas), by G."""
    stars = denoised(read_table(DATA / "gaia/pleiades_cone.fits"))
    bins = pd.cut(stars["mag"], [0, 12, 14, 16, 17, 18, 19, 20, 20.5, 22])
    shift = stars["parallax_mean"] - stars["parallax"]
    return shift.groupby(bins).agg(["count", "mean", "sem"])


def lists():
    """Lists of members alone, with raw parallaxes: 50 of each, and up to 300."""
    rows = {}
    for size in (50, 300):
        each = []
        for name in moduli().filter(like="members/").index:
            table = read_table(DATA / "gaia" / name)
            some = table.sample(min(size, len(table)), random_state=0)
            each.append(scores(denoised(some), parsecs(name)))
        for name in moduli().filter(like="globulars/").index:
            table = read_table(DATA / "gaia" / name)
            some = table[table["memberprob"] > 0.9].sample(size, random_state=0)
            each.append(scores(denoised(some, zero_point="none"), parsecs(name)))
        rows[f"{size}: mean"] = pd.DataFrame(each).mean()
        rows[f"{size}: least"] = pd.DataFrame(each).min().filter(like="%")
    return pd.DataFrame(rows).T[each[0].index]


def cepheids():
    """Reddened Cepheids, against their distances from the period, by BP−RP."""
    table = read_table(DATA / "gaia/cepheids.fits")
    stars = denoised(table.filter(regex=KEPT_OF_CEPHEIDS))
    stars = stars.assign(truth=1000 * table["distance"]).dropna(
        subset=["truth", "parallax"]
    )
    bins = stars.groupby(pd.cut(stars["colour"], [0, 1.5, 2, 2.5, 3, 4, 9]))
    return pd.DataFrame({str(b): scores(part, part["truth"]) for b, part in bins}).T


def cuts():
    """The Pleiades cone cut as downloads are: moduli less those from the uncut cone."""
    table = read_table(DATA / "gaia/pleiades_cone.fits")
    whole, ratio = denoised(table), table["parallax"] / table["parallax_error"]
    cases = {
        "parallax > 0": table["parallax"] > 0,
        "parallax > 1": table["parallax"] > 1,
        "parallax / error > 2": ratio > 2,
        "parallax / error > 5": ratio > 5,
    }
    rows = {}
    for case, kept in cases.items():
        stars, uncut = denoised(table[kept]), whole[kept]
        change = 5 * np.log10(stars["distance_q50"] / uncut["distance_q50"])
        noisy = uncut["parallax_error"] > 0.2
        rows[case] = {
            "stars": kept.sum(),
            "median": change.median(),
            "median, error > 0.2 mas": change[noisy].median(),
            "flagged": (stars["flag"] == "failed_check").mean(),
        }
    return pd.DataFrame(rows).T


def hipparcos():
    """Hipparcos against Gaia DR3: median |error| (mas), and the share within one σ."""
    path = DATA / "parallaxes/hipparcos.csv.gz"
    later = pd.read_csv(DATA / "parallaxes/hipparcos_dr3_truth.csv.gz")
    cases = {
        "default": {},
        "error scale 1.26": {"error_scale": 1.26},
        "paper": {"paper": True},
    }
    stars = read_stars(path, ["source_id", "parallax", "parallax_error"]).merge(later)
    estimates = {
        "catalogue": (stars["parallax"], stars["parallax"], stars["parallax_error"])
    }
    for case, options in cases.items():
        found = stars[["source_id"]].merge(denoise_table(path, **options).stars)
        estimates[case] = (
            found["parallax_mean"],
            found["parallax_q50"],
            found["parallax_std"],
        )
    truth = stars["dr3_parallax"]
    return pd.DataFrame(
        {
            case: {
                "of the mean": (mean - truth).abs().median(),
                "of the median": (median - truth).abs().median(),
                "within 1σ": ((mean - truth).abs() < std).mean(),
            }
            for case, (mean, median, std) in estimates.items()
        }
    ).T


PARTS = [globulars, open_clusters, pleiades, lists, cepheids, cuts, hipparcos]

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__.startswith(tuple(sys.argv[1:]) or ""):
            print(
                f"\n{part.__doc__}\n{part().to_string(float_format='%.3f')}", flush=True
            )
