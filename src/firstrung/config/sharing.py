"""Which results a scenario shares with the baseline."""

from collections.abc import Iterator

from firstrung.config.settings import Settings
from firstrung.settings import Section

# Each stage is the start of its results' paths, and of those of the stages after it.
ADOPTED = ("tip/adopted",)
FITS = ("tip/fits/", *ADOPTED)
SAMPLE = ("sample/giants", *FITS)
PARALLAXES = ("sample/parallaxes", *SAMPLE)
REDDENING = ("sample/reddening", *SAMPLE)
PHOTOMETRY = ("sample/photometry", *SAMPLE)
MATCHES = ("sample/apass_matches", *PHOTOMETRY)
RAW_STARS = (*PARALLAXES, *REDDENING, *MATCHES)
GAIA_USERS = ("downloads/apass_matches", "downloads/irsa", *RAW_STARS)
QUERIES = ("downloads/gaia", "downloads/synthetic", *GAIA_USERS)
EVERYTHING = ("",)

# The first stage that a setting acts on. One that is not listed changes everything.
ACTS_ON = {
    "giants.source": RAW_STARS,
    "giants.table": SAMPLE,
    "giants.columns": SAMPLE,
    "giants.selection": SAMPLE,
    "giants.release": PARALLAXES,
    "giants.simulation": ("sky/", *RAW_STARS),
    "giants.query": QUERIES,
    "giants.match": ("downloads/apass_matches", *MATCHES),
    "giants.residual_offset": PARALLAXES,
    "giants.photometry": PHOTOMETRY,
    "giants.error_floor": PHOTOMETRY,
    "giants.extinction": SAMPLE,
    "giants.cuts": SAMPLE,
    "giants.files.gaia": GAIA_USERS,
    "giants.files.apass": MATCHES,
    "giants.files.matches": PHOTOMETRY,
    "giants.files.synthetic": PHOTOMETRY,
    "giants.files.parallaxes": SAMPLE,
    "giants.files.photometry": SAMPLE,
    "giants.files.reddening": SAMPLE,
    "giants.files.sfd": REDDENING,
    "giants.residuals": (),
    "giants.tap": QUERIES,
    "giants.xmatch": ("downloads/apass_matches", *PHOTOMETRY),
    "giants.irsa": ("downloads/irsa", *SAMPLE),
    "giants.vizier": ("downloads/li2022", *SAMPLE),
    "giants.dataverse": (),
    # `is_shared` adds the fits of each galaxy that these two change.
    "galaxies.source": ADOPTED,
    "galaxies.fields": ADOPTED,
    "galaxies.distances": (),
    "galaxies.zero_point": (),
    "galaxies": ("galaxies/", "tip/fits/galaxy_", *ADOPTED),
    "tip.betas": ADOPTED,
    "tip": FITS,
}


def is_shared(path: str, scenario: Settings, baseline: Settings) -> bool:
    """Whether the result at `path`, within a run's folder, is the same for both."""
    changed = [
        start for key in _differences(scenario, baseline) for start in acts_on(key)
    ]
    usual = baseline.galaxies.chosen
    for name, field in scenario.galaxies.chosen.items():
        if field != usual.get(name):
            changed += [f"galaxies/{name}.", f"tip/fits/galaxy_{name}."]
    return not path.startswith(tuple(changed))


def acts_on(key: str) -> tuple[str, ...]:
    """The entry for a dotted key, or for the nearest section that holds it."""
    while key and key not in ACTS_ON:
        key = key.rpartition(".")[0]
    return ACTS_ON.get(key, EVERYTHING)


def _differences(one: Section, other: Section) -> Iterator[str]:
    for name, ours in one:
        theirs = getattr(other, name)
        if isinstance(ours, Section) and isinstance(theirs, Section):
            yield from (f"{name}.{key}" for key in _differences(ours, theirs))
        elif ours != theirs:
            yield name
