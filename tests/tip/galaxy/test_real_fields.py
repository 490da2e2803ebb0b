"""The real fields, blind, with default settings. `-s` prints the manual's figures."""

import numpy as np
import pandas as pd
import pytest

from firstrung.tip.galaxy.field import measure_field
from firstrung.tip.galaxy.joint import combine
from firstrung.tip.galaxy.stars import TooFewStarsError, prepare_photometry

pytestmark = pytest.mark.slow

GHOSTS = ["NGC253", "NGC2403", "NGC3031", "NGC7793"]
# Not dereddened. EDD's tips; that of KKs 3 is from its modulus and reddening.
DWARFS = {
    "IC1613.csv": 20.37,
    "Pegasus.csv": 20.99,
    "9140.csv": 22.53,
    "ANDROMEDA-21.phot.WEB": 20.62,
}


@pytest.fixture(scope="module")
def fields(data):
    table = pd.read_csv(data / "galaxies" / "fields.csv")
    dwarfs = pd.DataFrame(
        {"table": DWARFS.keys(), "galaxy": DWARFS.keys(), "edd_tip": DWARFS.values()}
    )
    table = pd.concat([table, dwarfs], ignore_index=True).fillna(
        {"extinction": 0, "reddening": 0}
    )
    table["stars"] = [
        prepare_photometry(
            data / "galaxies" / row.table,
            extinction=row.extinction,
            reddening=row.reddening,
        )
        for row in table.itertuples()
    ]
    table["result"] = table["stars"].map(measure_field)
    tips = [None if result.reason else result.fit["tip"] for result in table["result"]]
    table["tip"] = [tip.value if tip else np.nan for tip in tips]
    table["error"] = [tip.error if tip else np.nan for tip in tips]
    table["lopsided"] = [
        (tip.upper - tip.value) / (tip.value - tip.lower) if tip else 1 for tip in tips
    ]
    answered = table.dropna(subset="tip")["galaxy"]
    joint = {
        name: combine(list(table[table["galaxy"] == name]["result"]))["tip"]
        for name in set(answered)
    }
    table["joint"] = table["galaxy"].map(
        {name: tip.value for name, tip in joint.items()}
    )
    table["joint_error"] = table["galaxy"].map(
        {name: tip.error for name, tip in joint.items()}
    )
    return table


def test_most_fields_are_answered_and_none_wrongly(fields):
    ghosts, answered = (
        fields[fields["galaxy"].isin(GHOSTS)],
        fields.dropna(subset="tip"),
    )
    print(
        f"\n{ghosts['tip'].count()} of {len(ghosts)} GHOSTS fields; "
        f"{len(answered)} of {len(fields)} in all"
    )
    print("refused:", *fields[fields["tip"].isna()]["table"])
    print(
        answered.groupby("galaxy")[["joint", "joint_error", "extinction", "edd_tip"]]
        .mean()
        .round(3)
    )
    rich = answered[answered["error"] < 0.06]
    print(
        "tip less the published edge:",
        (rich["tip"] + rich["extinction"] - rich["sobel_edge"]).median().round(3),
    )
    assert ghosts["tip"].count() >= 18
    assert {"IC1613.csv", "Pegasus.csv", "9140.csv"} <= set(answered["table"])
    allowed = 0.15 + 2 * answered["error"]
    assert (abs(answered["tip"] - answered["joint"]) < allowed).all()
    assert (
        abs(answered["tip"] + answered["extinction"] - answered["edd_tip"]) < allowed
    ).all()
    assert answered["lopsided"].between(1 / 3, 3).all()


def test_fields_of_one_galaxy_agree_within_their_errors(fields):
    def pooled(rows, weights):
        totals = (rows["tip"] * weights).groupby(rows["galaxy"]).transform("sum")
        offsets = rows["tip"] - totals / weights.groupby(rows["galaxy"]).transform(
            "sum"
        )
        degrees = len(rows) - rows["galaxy"].nunique()
        return (weights * offsets**2).sum() / degrees, degrees

    answered = fields.dropna(subset="tip")
    rich = answered[answered["error"] < 0.06]
    variance, few = pooled(rich, rich["error"] ** 0)
    chi_squared, degrees = pooled(answered, answered["error"] ** -2)
    print(
        f"\nscatter {variance**0.5:.3f} ({few} degrees); χ² {chi_squared:.2f} a "
        f"degree ({degrees})"
    )
    edges = rich.assign(tip=rich["sobel_edge"] - rich["extinction"])
    print(f"of their published edges {pooled(edges, rich['error'] ** 0)[0] ** 0.5:.3f}")
    assert variance**0.5 < 0.045 and 0.5 < chi_squared < 1.5


@pytest.mark.parametrize(("brightest", "faintest"), [(-99, -0.1), (0.3, 99)])
def test_a_table_cut_short_of_its_tip_is_refused(fields, brightest, faintest):
    for row in fields.dropna(subset="joint").itertuples():
        stars = row.stars.stars
        try:
            cut = prepare_photometry(
                stars[(stars["mag"] - row.joint).between(brightest, faintest)]
            )
        except TooFewStarsError:
            continue
        assert measure_field(cut).reason, row.table
