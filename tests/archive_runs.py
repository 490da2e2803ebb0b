"""Running the workflow against stand-ins for the archives."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from loopback import Archives, tgas_tables
from snakemake.utils import update_config

from firstrung.config.settings import load_runs
from firstrung.sample.chain import build_sample
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.sfd import write_sfd
from firstrung.simulate.tgas import draw_tgas

ROOT = Path(__file__).parents[1]
# What the sample's tests have no use for, and would have to download or wait for.
LIGHT = {"galaxies": {"fields": []}, "tip": {"calibration": {"enabled": False}}}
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


def serve_sky(folder, n_giants, n_tgas):
    """A server for the default config's sky at that size, and its TAP tables."""
    sky = simulate_catalogues(n_giants, seed=1)
    maps = [folder / f"SFD_dust_4096_{pole}.fits" for pole in ("ngp", "sgp")]
    write_sfd(maps)
    write_bayestar(folder / "bayestar2015.h5", nside=4)
    giants, _ = build_sample(sky.gaia, sky.apass, maps)
    published = giants[list(VIZIER_NAMES)].rename(columns=VIZIER_NAMES)
    tables = {
        "gaiaedr3.gaia_source": sky.gaia,
        "gaiadr3.synthetic_photometry_gspc": sky.synthetic,
        **tgas_tables(draw_tgas(n_tgas)),
    }
    server = Archives(tables, apass=sky.apass, vizier=published)
    server.files = {p.name: p.read_bytes() for p in [*maps, folder / "bayestar2015.h5"]}
    return server, tables


class Project:
    """A copy of the workflow and the library, whose code a test may edit."""

    def __init__(self, folder):
        self.folder = folder
        for part in ("src", "scripts", "workflow", "config", "envs", "profiles"):
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / part, folder / part, ignore=ignore)
        shutil.copy(ROOT / "Snakefile", folder)
        self.environment = os.environ | {
            "PYTHONPATH": str(folder / "src"),
            "FIRSTRUNG_DATA": str(folder / "data"),
            "NO_PROXY": "127.0.0.1",
        }

    def run(self, *overrides, targets=(), options=(), check=True):
        """Run with the default config and the `overrides`. Returns what it prints."""
        config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
        for override in overrides:
            update_config(config, json.loads(json.dumps(override)))
        if "-n" not in options:
            _check_stays_here(config, self.folder / "data")
        (self.folder / "test.json").write_text(json.dumps(config))
        usual = ["--cores=2", "--configfile=test.json"]
        result = subprocess.run(
            [sys.executable, "-m", "snakemake", *usual, *options, "--", *targets],
            **{"cwd": self.folder, "env": self.environment, "text": True},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT},
        )
        assert (result.returncode == 0) == check, result.stdout[-5000:]
        return result.stdout

    def pending(self, *overrides, targets=()):
        """The rules of the jobs that a dry run lists."""
        text = self.run(*overrides, targets=targets, options=["-n"])
        return sorted(re.findall(r"^(?:local)?rule (\w+):", text, re.MULTILINE))

    def table(self, path):
        return pd.read_parquet(self.folder / "results" / path)


def archives_config(server):
    """config/archives.yaml, and the overrides that turn it to `server`."""
    rows = {"giants": {"vizier": {"rows": len(server.vizier)}}}
    config = yaml.safe_load((ROOT / "config/archives.yaml").read_text())
    return config, server.settings(), rows


def _check_stays_here(config, data):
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
