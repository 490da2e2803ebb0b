"""Running the workflow against stand-ins for the archives."""

import json
import re
from dataclasses import replace

import pandas as pd
import yaml
from loopback import Archives, tgas_tables
from loopback.quota import as_in_gaia, gaia_identifiers
from snakemake.utils import update_config
from workflows import ROOT, snakemake

from firstrung.config.settings import load_runs
from firstrung.sample.chain import build_sample
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.sfd import write_sfd
from firstrung.simulate.tgas import draw_tgas

# What the sample's tests have no use for, and would have to download or wait for.
LIGHT = {"galaxies": {"fields": []}, "tip": {"calibration": {"enabled": False}}}
ACCOUNT = {"GAIA_USER": "ada", "GAIA_PASSWORD": "c0rrect&h0rse"}
VIZIER_NAMES = {
    "source_id": "Source",
    "g_mag": "Gmag",
    "bp_rp": "BP-RP",
    "mag": "Imag",
    "mag_error": "e_Imag",
    "parallax": "plx",
    "parallax_error": "e_plx",
    "sin_b": "sinb",
    "extinction": "AI",
    "extinction_error": "e_AI",
}


def serve_sky(folder, n_giants, n_tgas, upstream=None):
    """A server for the default config's sky at that size, and its TAP tables.

    For an `upstream` TAP server, the identifiers tell the positions, as Gaia's do.
    """
    sky, tgas = simulate_catalogues(n_giants, seed=1), draw_tgas(n_tgas)
    if upstream:
        gaia, synthetic = as_in_gaia(sky.gaia, sky.synthetic)
        sky = replace(sky, gaia=gaia, synthetic=synthetic)
        tgas = tgas.assign(source_id=gaia_identifiers(tgas)).sort_values("source_id")
    maps = [folder / f"SFD_dust_4096_{pole}.fits" for pole in ("ngp", "sgp")]
    write_sfd(maps)
    write_bayestar(folder / "bayestar2015.h5", nside=4)
    giants, _ = build_sample(sky.gaia, sky.apass, maps)
    published = giants[list(VIZIER_NAMES)].rename(columns=VIZIER_NAMES)
    tables = {
        "gaiaedr3.gaia_source": sky.gaia,
        "gaiadr3.synthetic_photometry_gspc": sky.synthetic,
        **tgas_tables(tgas),
    }
    server = Archives(tables, apass=sky.apass, vizier=published, upstream=upstream)
    server.files = {p.name: p.read_bytes() for p in [*maps, folder / "bayestar2015.h5"]}
    return server, tables


class Project:
    """A folder whose runs may reach loopback servers only."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.variables = {
            "FIRSTRUNG_DATA": str(folder / "data"),
            "NO_PROXY": "127.0.0.1",
            **variables,
        }

    def run(self, *arguments, check=True):
        """As `workflows.snakemake`."""
        config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
        for override in (one for one in arguments if isinstance(one, dict)):
            update_config(config, json.loads(json.dumps(override)))
        check_stays_here(config, self.folder / "data")
        return snakemake(self.folder, *arguments, check=check, **self.variables)

    def table(self, path):
        return pd.read_parquet(self.folder / "results" / path)


def archives_config(server):
    """config/archives.yaml, and the overrides that turn it to `server`."""
    rows = {"giants": {"vizier": {"rows": len(server.vizier)}}}
    config = yaml.safe_load((ROOT / "config/archives.yaml").read_text())
    return config, server.settings(), rows


def check_stays_here(config, data):
    """No test may send anything to a real archive."""
    for run in load_runs(config).values():
        sections = [
            s for s in (run.giants, run.tgas) if s.source in ("archives", "li2022")
        ]
        for url in re.findall(
            r"https?://[^/\"]+", "".join(s.model_dump_json() for s in sections)
        ):
            assert url.startswith("http://127.0.0.1:"), url
        assert run.giants.source != "li2023" or (data / "giants").is_dir()
        if run.galaxies.source == "published" and run.galaxies.fields != ():
            assert (data / "galaxies").is_dir()
