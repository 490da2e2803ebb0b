"""Each Gaia release gets its own zero point and errors, or the table is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from astropy.io import votable
from astropy.table import Table
from gaia_sky import gaia_cone
from numpy.testing import assert_allclose
from workflows import snakemake

from firstrung import InputError, apply_prior, denoise_table, fit_prior, write_prior
from firstrung.denoise.reading import read_prepared, table_request
from firstrung.denoise.settings import Options
from firstrung.releases import BIAS, release_of
from firstrung.tables.read import iter_stars

STARS = gaia_cone(300).assign(
    nu_eff_used_in_astrometry=1.5, pseudocolour=np.nan, ruwe=1.6
)
DR3 = STARS.assign(astrometric_params_solved=31)
DR4 = STARS.assign(astrometric_params=31, **{BIAS: np.linspace(0.02, 0.06, len(STARS))})
VIZIER = STARS.rename(columns={"parallax": "Plx", "parallax_error": "e_Plx"})
ARCHIVE = STARS.assign(source_id=range(len(STARS)))


def named(stars, release):
    return stars.assign(designation=[f"Gaia {release} {n}" for n in range(len(stars))])


def read(stars, **options):
    return read_prepared(stars, Options(**options), None)


@pytest.fixture(scope="module")
def priors():
    return {"dr3": fit_prior(DR3), "dr4": fit_prior(DR4)}


def test_dr4_has_its_bias_subtracted_and_nothing_of_edr3(priors):
    found = denoise_table(DR4, prior=priors["dr4"])
    assert_allclose(found.table["zero_point"], DR4[BIAS])
    seen = found.prior.see(found.stars)
    assert_allclose(seen.parallax, DR4["parallax"] - DR4[BIAS], atol=1e-6)
    assert_allclose(seen.error, DR4["parallax_error"], rtol=1e-6)
    assert (priors["dr3"].see(read(DR3)).error > 2 * DR3["parallax_error"]).all()


def test_the_command_names_release_and_zero_point(priors, run_firstrung, tmp_path):
    stars, prior, out = (tmp_path / name for name in ("a.csv", "b.json", "c.csv"))
    DR4.to_csv(stars, index=False)
    write_prior(priors["dr4"], prior)
    _, said, _ = run_firstrung(
        "denoise", stars, "--out", out, "--prior", prior, "--release", "DR4"
    )
    assert "Release: Gaia DR4\n" in said and f"in the median ({BIAS})" in said
    assert_allclose(pd.read_csv(out)["zero_point"], DR4[BIAS])


@pytest.mark.slow
def test_the_workflow_gives_each_catalogue_its_own(tmp_path):
    DR4.to_csv(tmp_path / "dr4.csv", index=False)
    STARS.to_csv(tmp_path / "edr3.csv", index=False)
    catalogues = {
        "dr4": {"table": "dr4.csv", "shards": 2},
        "edr3": {"table": "edr3.csv", "release": "edr3"},
    }
    summaries = [f"results/default/denoise/{name}/precision.csv" for name in catalogues]
    snakemake(tmp_path, {"denoise": {"catalogues": catalogues}}, *summaries)
    for summary, stars, release in zip(
        summaries, (DR4, STARS), catalogues, strict=True
    ):
        found = pd.read_parquet((tmp_path / summary).with_name("posteriors.parquet"))
        expected = denoise_table(stars, release=release, seed=1).table
        assert_allclose(found["zero_point"], expected["zero_point"])
        assert_allclose(found["parallax_mean"], expected["parallax_mean"], rtol=0.01)
        assert f"Stars of Gaia {release.upper()};" in (tmp_path / summary).read_text()


@pytest.mark.parametrize(
    ("stars", "choice", "release"),
    [
        (DR3, "auto", "dr3"),
        (STARS, "edr3", "edr3"),
        (named(STARS, "EDR3"), "auto", "edr3"),
        (named(DR3, "EDR3"), "dr3", "dr3"),
        (pd.concat([named(DR3, "EDR3"), named(DR3, "DR3")]), "auto", "dr3"),
        (STARS.assign(ref_epoch=2016.0), "auto", "dr3"),
        (DR4.rename(columns=str.upper), "auto", "dr4"),
        (DR4.assign(astrometric_params_solved=31), "dr4", "dr4"),
        (named(DR3, "DR2"), "other", "other"),
        (STARS.assign(ref_epoch=2015.0), "auto", "other"),
        (VIZIER.assign(GaiaDR3=1, DR2Name="Gaia DR2 2"), "auto", "dr3"),
        (VIZIER.assign(EDR3Name="Gaia EDR3 1", designation="J12+34"), "auto", "edr3"),
        (VIZIER.assign(Solved=31, Epoch=2016.0), "auto", "dr3"),
        (VIZIER.assign(DR2Name="Gaia DR2 2"), "dr3", "dr3"),
        (VIZIER.assign(DR3Name="Gaia DR3 1", DR4Name="Gaia DR4 2"), "dr3", "dr3"),
        (DR3.assign(EDR3Name="Gaia EDR3 2"), "auto", "edr3"),
        (DR3.assign(DR2Name="Gaia DR2 2"), "auto", "dr3"),
        (DR4.assign(DR3Name="Gaia DR3 2"), "auto", "dr4"),
        (STARS.assign(designation_1="Gaia DR3 1", designation_2="J1"), "auto", "dr3"),
        (STARS.assign(ref_epoch_1=2016.0, ref_epoch_2=2015.5), "dr3", "dr3"),
        (gaia_cone(20).assign(designation="J1234+56", release=7), "auto", "untold"),
    ],
)
def test_the_release_is_told(stars, choice, release):
    found = read(stars, release=choice)
    assert found.attrs["release"] == release
    sign = {"edr3": -1, "dr3": -1, "dr4": 1}.get(release, 0)
    assert np.sign(found["zero_point"].median()) == sign


@pytest.mark.parametrize(
    ("stars", "choice", "message"),
    [
        (STARS, "auto", "does not tell its Gaia release"),
        (DR4.drop(columns=BIAS), "auto", "lacks its zero point"),
        (named(STARS, "DR4"), "auto", "lacks its zero point"),
        (STARS.assign(ref_epoch=2017.5), "auto", "lacks its zero point"),
        (named(STARS, "DR2"), "auto", "designation is of DR2.*DR4 only"),
        (named(DR3, "DR2"), "auto", "designation is of DR2.*give other"),
        (named(DR3, "DR2"), "dr3", "given as dr3, but designation is of DR2"),
        (VIZIER.assign(GaiaDR2=1), "auto", "GaiaDR2 is of DR2"),
        (VIZIER.assign(Solved=31, Epoch=2015.5), "auto", "Epoch is of DR2"),
        (VIZIER.assign(Epoch=2016.0), "auto", "does not tell"),
        (VIZIER.assign(DR3Name="a", DR4Name="b"), "auto", "lacks its zero point"),
        (ARCHIVE.assign(DR3Name="Gaia DR3 1"), "auto", "does not tell"),
        (DR3.assign(designation_2="Gaia DR4 1"), "auto", "which release"),
        (named(DR4, "DR5"), "dr4", "designation is of DR5"),
        (DR4, "edr3", f"given as edr3, but {BIAS} is of DR4"),
        (named(DR4, "DR3"), "dr4", "given as dr4, but designation is of DR3"),
        (pd.concat([DR3, DR4]), "auto", "which release"),
        (pd.concat([named(DR4, "DR3"), named(DR4, "DR4")]), "dr4", "split the table"),
        (DR4.assign(**{BIAS: 1000 * DR4[BIAS]}), "auto", "microarcsec"),
        (DR3, "dr5", "release: Input should be"),
    ],
)
def test_a_doubtful_release_is_refused(stars, choice, message):
    with pytest.raises(InputError, match=message):
        read(stars, release=choice)


def test_the_parallax_of_another_release_does_not_get_the_bias():
    stars = named(DR4, "DR4").assign(dr3_parallax=1.0, dr3_parallax_error=0.1)
    columns = {"parallax": "dr3_parallax"}
    with pytest.raises(InputError, match="dr3_parallax is of DR3"):
        read(stars, columns=columns)
    assert read(stars, columns=columns, release="dr3")["zero_point"].max() < 0.02


def test_the_release_that_we_noted_in_a_table_is_not_overruled():
    stars = STARS.copy()
    stars.attrs["release"] = "dr4"
    with pytest.raises(InputError, match="given as dr3, but the table is of DR4"):
        read(stars, release="dr3")


def test_the_query_in_an_archives_file_tells_the_release(tmp_path):
    def saved(tables, name):
        query, path = f"SELECT * FROM {tables}", tmp_path / name
        table = Table.from_pandas(STARS[:30])
        if path.suffix == ".ecsv":
            table.meta["QUERY"] = query
            table.write(path)
        else:
            document = votable.from_table(table)
            document.resources[0].infos.append(votable.tree.Info(None, "QUERY", query))
            document.to_xml(str(path))
        return path

    for name in ("a.ecsv", "a.vot"):
        stars = read(saved("GaiaEDR3.gaia_source_lite", name))
        assert stars.attrs["release"] == "edr3" and stars["zero_point"].median() < 0
    for name, tables, message in [
        ("b.vot", "gaiadr4.gaia_source JOIN gaiadr3.x", "lacks its zero point"),
        ("c.vot", "gaiadr2.gaia_source", "the table is of DR2"),
        ("d.vot", "gaiadr3.gaia_source JOIN gaiadr4.gaia_source", "does not tell"),
    ]:
        with pytest.raises(InputError, match=message):
            read(saved(tables, name))


def test_a_bias_keeps_its_unit_and_a_missing_one_is_not_replaced():
    stars = DR4.assign(**{BIAS: 1000 * DR4[BIAS]})
    stars.loc[:1, BIAS] = np.nan, -9999
    stars.attrs["units"] = {BIAS: "uas"}
    found = read(stars)
    assert_allclose(found["zero_point"], [0, 0, *DR4[BIAS][2:]])
    assert found["shared_error"][:2].min() > 0.03 > found["shared_error"][2:].max()


@pytest.mark.parametrize(
    ("first", "later", "refused"),
    [("DR4", None, False), ("DR4", "DR3", True), (None, "DR4", True)],
)
def test_the_release_is_the_same_in_every_chunk(tmp_path, first, later, refused):
    names = np.repeat([x and f"Gaia {x} 1" for x in (first, later)], 2**16)
    stars = pd.DataFrame({"designation": names, "parallax": 1.1, "parallax_error": 0.1})
    stars.to_parquet(path := tmp_path / "stars.parquet")
    chunks = iter_stars(path, **table_request(Options(), None), rows=2**16)
    if refused:
        with pytest.raises(InputError, match="split the table"):
            list(chunks)
    else:
        assert [release_of(chunk).name for chunk in chunks] == ["dr4", "dr4"]


def test_a_prior_is_for_its_own_release(priors):
    for stars, other in ((DR3, "dr4"), (DR4, "dr3")):
        with pytest.raises(InputError, match="prior was fitted to the errors of Gaia"):
            apply_prior(stars, priors[other])
    with pytest.raises(InputError, match="does not tell"):
        apply_prior(STARS, priors["dr3"])
    edr3 = apply_prior(named(DR3, "EDR3"), priors["dr3"])
    assert edr3.equals(apply_prior(DR3, priors["dr3"]))


def test_a_prior_of_version_2_keeps_the_corrections_of_edr3(priors, tmp_path):
    document = priors["dr3"].to_dict()
    del document["errors"]["release"]
    (path := tmp_path / "prior.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"lacks errors\.release"):
        apply_prior(DR3, path)
    path.write_text(json.dumps(document | {"format_version": 2}))
    result = denoise_table(STARS, prior=path)
    write_prior(result.prior, path)
    expected = apply_prior(DR3, priors["dr3"])["parallax_mean"]
    assert apply_prior(STARS, path)["parallax_mean"].equals(expected)
    with pytest.raises(InputError, match="the table is of Gaia DR4"):
        apply_prior(DR4, path)
