"""The published files that can be downloaded, by their path in the data folder."""

from dataclasses import dataclass
from pathlib import Path

from firstrung.archives.downloads import data_folder, fetch
from firstrung.errors import InputError

LI2023_GIANTS = "giants/Gaia_DR3_Field_Giants_Feb_15_2023_Referee_Response"


@dataclass(frozen=True)
class Dataset:
    url: str
    sha256: str
    credit: str


@dataclass(frozen=True)
class _Repository:
    name: str
    commit: str
    credit: str

    def file(self, path: str, sha256: str) -> Dataset:
        url = f"https://raw.githubusercontent.com/{self.name}/{self.commit}/{path}"
        return Dataset(url, sha256, self.credit)


_GIANTS = _Repository(
    "siyangliastro/Gaia-DR3-Milky-Way-TRGB",
    "a9662f8912c381891103cd71d3e8d51966f7cfe3",
    "Li, Casertano & Riess 2023; ESA/Gaia/DPAC",
)
_CATS = _Repository(
    "JiaxiWu1018/CATS-H0",
    "08824aa9b10a75d662697b6994458a3b06ba02d6",
    "HST; EDD (Tully et al. 2009, Anand et al. 2021); Wu et al. 2023",
)
_GHOSTS = _Repository(
    "JiaxiWu1018/Unsupervised-TRGB",
    "f1990c403bb0673d6ab640cdc54c33cfc589de9e",
    "HST; GHOSTS (Radburn-Smith et al. 2011)",
)
_EDD = _Repository(
    "DenisPur/TRGB_Color_Estimation",
    "a75f6e1a98ebabf6b3f7be3aba5a04162d71f643",
    "HST; EDD (Tully et al. 2009, Anand et al. 2021)",
)

DATASETS = {
    LI2023_GIANTS: _GIANTS.file(
        "Gaia_DR3_Field_Giants_Feb_15_2023_Referee_Response",
        "e0d00f61b537ebceef1bb6a0c36265140f12eb116117fda48824ade05ce24577",
    ),
    "galaxies/NGC4258-1_5p.csv": _CATS.file(
        "clipped_csv/NGC4258-1_5p.csv",
        "d56ce01f1c937b3a6ffa064556a5562839d3645946359cf4d7791a30c97c9682",
    ),
    "galaxies/NGC4258-5.csv": _CATS.file(
        "phot_csv/NGC4258-5.csv",
        "bd008c4fbb81b6e2edb9267adc86644fbe25b0494ae70367774a44733383ec44",
    ),
    "galaxies/NGC4258-2.csv": _CATS.file(
        "phot_csv/NGC4258-2.csv",
        "a0b57649855dd361b318f84fce933d79d562d002e8d5770d952af1a17d932e31",
    ),
    "galaxies/NGC4258-3.csv": _CATS.file(
        "phot_csv/NGC4258-3.csv",
        "aab3ac325e70b4bfa664d51edbb0312ec5c1ac8186e167c3faa4a8eaa7992fe6",
    ),
    "galaxies/NGC4258-4_G1.csv": _CATS.file(
        "phot_csv/NGC4258-4_G1.csv",
        "4ed0d175f8e38808515ad74b38d299160fc4a324e9caec2b3ccb22106737b174",
    ),
    "galaxies/NGC4258-4_G2.csv": _CATS.file(
        "phot_csv/NGC4258-4_G2.csv",
        "371e420e22f11d1b1f27250223e233f0b7271c8784ba8b2c5d77cc046374d225",
    ),
    "galaxies/NGC4258-6.csv": _CATS.file(
        "phot_csv/NGC4258-6.csv",
        "0597fe5cc5269a1f816ac574335a4acdcfb2a9bc92bef4bfe3126038a996426a",
    ),
    "galaxies/NGC4258-7_5p.csv": _CATS.file(
        "clipped_csv/NGC4258-7_5p.csv",
        "0063a64b9ecd04ac792f8f7f82d185007cb81c008dd7bf5b8db3d8f0b0e15b57",
    ),
    "galaxies/NGC4258-8.csv": _CATS.file(
        "phot_csv/NGC4258-8.csv",
        "45db97954f1559d82b73b8eb8af17083da00e5da43c6bf9e060c072f102c08ea",
    ),
    "galaxies/NGC4258-9.csv": _CATS.file(
        "phot_csv/NGC4258-9.csv",
        "57aa204c5d67271363c1e0a4a68e80f7bed3b285caa2af8139e3b58388e16786",
    ),
    "galaxies/NGC4258-10.csv": _CATS.file(
        "phot_csv/NGC4258-10.csv",
        "4e23b7bf18d5a3952e781b95e80f08c539ad2c9d87d3610f49d3f76ce1cbb547",
    ),
    "galaxies/M101.csv": _CATS.file(
        "phot_csv/M101.csv",
        "e6d1ca186feecf7080e2516cfd5fa2c2decbffb4f15b6b7a55ad165ba1e4de2c",
    ),
    "galaxies/ngc0253-field10.csv": _GHOSTS.file(
        "csv/ngc0253-field10.csv",
        "b9aa3f4f2bbdac8911b96fe8075889a4cd3745c643b61dcc654d355e92ce05ad",
    ),
    "galaxies/ngc0891-field04.csv": _GHOSTS.file(
        "csv/ngc0891-field04.csv",
        "7802a9e229ff9ad2a4be42378b9be46dbe9ba986c999cdfd0e777ad77b78e737",
    ),
    "galaxies/ngc4565-field01.csv": _GHOSTS.file(
        "csv/ngc4565-field01.csv",
        "899515d4236b1a68a5cf9bdbd4f12bde239ef443f3f81b77b2f3a2c39beddbc5",
    ),
    "galaxies/ngc4565-field03_stars.fits": _GHOSTS.file(
        "fits/ngc4565-field03_stars.fits",
        "61d11d411342aadde2c64188f5d8921fb6a8c79b0126e0def481e26a789165a9",
    ),
    "galaxies/ANDROMEDA-21.phot.WEB": _EDD.file(
        "converter_to_csv/raw/ANDROMEDA-21.phot.WEB",
        "42905a8d9b906fb83b0d1da1af2d5ded1ce8552e585dcf3ecd655d89ac78e6de",
    ),
    "galaxies/IC1613.csv": _EDD.file(
        "converter_to_csv/converted/IC1613.csv",
        "4af8950a5d3b3f6ef9afd4a398d4dbc7e4fda80c57669a456473362274d622b2",
    ),
}


def fetch_dataset(name: str) -> Path:
    """The path of a published file, checked, and downloaded if it is not yet there."""
    if name not in DATASETS:
        raise InputError(f"{name} is not a known data set: {', '.join(DATASETS)}")
    return fetch(DATASETS[name].url, DATASETS[name].sha256, data_folder() / name)
