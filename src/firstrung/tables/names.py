"""What catalogues call each quantity. To teach the reader a new one, add it here.

Names are compared by their `key`, so letter case, underscores and TeX do not matter.
"""

import re
from dataclasses import dataclass
from functools import cache

# In order of preference.
ALIASES = {
    "source_id": "source_id source tgas_source_id GaiaDR3 GaiaEDR3 Gaia HIP id "
    "designation DR4Name DR3Name EDR3Name",
    "ra": "ra RA_ICRS RAdeg _RAJ2000 RAJ2000 _RA right_ascension",
    "dec": "dec DE_ICRS DEdeg dec_deg _DEJ2000 DEJ2000 DECJ2000 _DE declination",
    "parallax": "parallax plx varpi",
    "pmra": "pmra pmra_cosdec",
    "pmdec": "pmdec pmDE",
    "mag": "mag magnitude",
    "colour": "colour color",
    "sin_b": "sin_b abs_sin_b",
    "latitude": "GLAT _GLAT galactic_latitude",
    "longitude": "GLON _GLON galactic_longitude l",
    "extinction": "extinction A_I",
    "ruwe": "ruwe",
    # What Gaia's parallax zero point depends on, besides G.
    **dict.fromkeys(
        ["nu_eff", "nu_eff_used_in_astrometry"], "nu_eff nu_eff_used_in_astrometry"
    ),
    **dict.fromkeys(
        ["params_solved", "astrometric_params_solved"],
        "params_solved astrometric_params_solved Solved",
    ),
    "pseudocolour": "pseudocolour pscol",
    "ecl_lat": "ecl_lat ELAT",
    # Artificial stars, as put in and as measured.
    "mag_in": "mag_in input_mag mag_input F814W_in I_in F090W_in",
    "mag_out": "mag_out output_mag mag_output F814W_out I_out F090W_out",
    "colour_in": "colour_in input_colour colour_input",
    # A galaxy's stars: their place on the image, and how well each band was measured.
    "x": "x x_image",
    "y": "y y_image",
    "sharpness": "sharpness sharp_mag2 SHARP2 sharp_I F814W_SHARP F090W_SHARP sharp",
    "crowding": "crowding crowd_mag2 CROWD2 crowd_I F814W_CROWD F090W_CROWD crowd",
    "other_sharpness": "other_sharpness sharp_mag1 SHARP1 sharp_V F606W_SHARP "
    "F555W_SHARP F475W_SHARP F150W_SHARP",
    "other_crowding": "other_crowding crowd_mag1 CROWD1 crowd_V F606W_CROWD "
    "F555W_CROWD F475W_CROWD F150W_CROWD",
    # The blue band as DOLPHOT transforms it to Johnson's, which tells the filter.
    "transformed_blue": "mag_mag1 MAG1_JC mag_V",
}

# The keys of columns that hold names such as Gaia DR3 123.
DESIGNATIONS = ("designation", "dr4name", "dr3name", "edr3name", "dr2name")

UNITS = {
    **dict.fromkeys(["ra", "dec", "latitude", "longitude", "ecl_lat"], "deg"),
    **dict.fromkeys(["parallax", "tentative_parallax_bias"], "mas"),
    **dict.fromkeys(["pmra", "pmdec"], "mas/yr"),
    **dict.fromkeys(["mag", "colour", "extinction", "g_mag", "bp_rp"], "mag"),
    **dict.fromkeys(["mag_in", "mag_out", "colour_in", "reddening"], "mag"),
    **dict.fromkeys(["j_m", "j_msigcom", "ks_m", "ks_msigcom"], "mag"),
    **dict.fromkeys(["i_jkc_mag", "v_jkc_mag"], "mag"),
}

# The bluer of two HST bands, in the layouts whose names do not say which filter it is.
UNNAMED = "blue"
# Each band is also known as, say, I, Imag, I_mag and mag_I.
BANDS = {
    "F814W": "inst_vega_mag2 inst_vega_I MAG2_ACS F814W_VEGA",
    "F606W": "F606W_VEGA",
    "F555W": "F555W_VEGA",
    "F475W": "F475W_VEGA",
    "F090W": "F090W_VEGA",
    "F150W": "F150W_VEGA",
    UNNAMED: "inst_vega_mag1 inst_vega_V MAG1_ACS",
    "I": "i_jkc_mag Icmag m_I",
    "V": "v_jkc_mag m_V",
    "B": "b_jkc_mag",
    "G": "phot_g_mean_mag",
    "BP": "phot_bp_mean_mag",
    "RP": "phot_rp_mean_mag",
    "Hp": "",
    "J": "j_m",
    "H": "h_m",
    "Ks": "ks_m k_m K Kmag K_mag mag_K",
}

# How the error of a column x is named; then the names that follow no pattern.
_ERROR_PATTERNS = (
    "{}_error {}_err e_{} sigma_{} err_{} error_{} {}_sigma {}_unc {}sigcom"
)
_ERRORS = {
    "plx": "plxe",
    "pmra": "pmrae",
    "pmdec": "pmdece",
    "inst_vega_mag1": "mag1_err",
    "inst_vega_mag2": "mag2_err",
    "mag_mag1": "mag1_err",
    "mag_mag2": "mag2_err",
    "inst_vega_V": "Verr",
    "inst_vega_I": "Ierr",
    "MAG1_ACS": "MAG1_ERR",
    "MAG2_ACS": "MAG2_ERR",
    "MAG1_JC": "MAG1_ERR",
    "MAG2_JC": "MAG2_ERR",
    "F814W_VEGA": "F814W_ERR",
    "F606W_VEGA": "F606W_ERR",
    "F555W_VEGA": "F555W_ERR",
    "F475W_VEGA": "F475W_ERR",
    "F090W_VEGA": "F090W_ERR",
    "F150W_VEGA": "F150W_ERR",
}


@dataclass(frozen=True)
class Bands:
    """The band of `mag`, and the two whose difference is `colour`."""

    mag: str
    blue: str
    red: str

    @property
    def colour(self) -> str:
        return f"{self.blue}-{self.red}"


# What each method can work in, in order of preference.
TIP_BANDS = (
    Bands("F814W", "F606W", "F814W"),
    Bands("F814W", "F555W", "F814W"),
    Bands("F814W", UNNAMED, "F814W"),
    Bands("F814W", "F475W", "F814W"),
    Bands("I", "V", "I"),
)
GALAXY_BANDS = (*TIP_BANDS, Bands("F090W", "F090W", "F150W"))
DENOISING_BANDS = (
    Bands("G", "BP", "RP"),
    Bands("Hp", "B", "V"),
    Bands("J", "J", "Ks"),
    Bands("V", "B", "V"),
    Bands("I", "V", "I"),
)


@cache
def key(name: str) -> str:
    """A name without its case and punctuation. VizieR's leading _ is kept."""
    name = name.strip().lower().replace("color", "colour")
    return "_" * name.startswith("_") + re.sub(r"[\s_\-$\\{}()]", "", name)


def stem_of(name: str) -> str:
    """The quantity behind a standard name: colour, for colour_2_error."""
    return re.sub(r"(_\d+)?(_error)?$", "", name)


def is_denoised(name: str) -> bool:
    """Whether it is a posterior's column, such as `firstrung denoise` adds."""
    return bool(re.fullmatch(r"(parallax|distance)(mean|std|q\d+)", key(name)))


def band_names(band: str) -> list[str]:
    # A bare b is the Galactic latitude.
    bare = [] if band == "B" else [band]
    return [*BANDS[band].split(), *bare, f"{band}mag", f"mag_{band}"]


@cache
def error_names(name: str) -> list[str]:
    special = [error for value, error in _ERRORS.items() if key(value) == key(name)]
    return special + [pattern.format(name) for pattern in _ERROR_PATTERNS.split()]


def is_identifier(name: str) -> bool:
    known = map(key, ALIASES["source_id"].split())
    return key(name) in known or key(name).endswith("sourceid")
