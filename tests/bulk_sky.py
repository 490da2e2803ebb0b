"""A whole sky in the layout of Gaia's bulk files, from no model that the library fits.

The stars are dwarfs and giants of two discs, behind patchy dust, and open clusters.
"""

import gzip
from functools import cache
from itertools import pairwise

import healpy
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from firstrung import apply_prior, fit_prior
from firstrung.denoise.sky.plan import CELL, ORDER
from firstrung.numerics.sphere import TO_GALACTIC, angles, latitudes, unit_vectors
from firstrung.sample.zero_point import lindegren_zero_point

NSIDE = 256  # Of the pixels after which the files are named.
UNITS = {
    **dict.fromkeys(["ra", "dec", "ecl_lat"], "deg"),
    **dict.fromkeys(["parallax", "parallax_error", "tentative_parallax_bias"], "mas"),
    **dict.fromkeys(["pmra", "pmra_error", "pmdec", "pmdec_error"], "mas.yr**-1"),
    **dict.fromkeys(["nu_eff_used_in_astrometry", "pseudocolour"], "um**-1"),
    **dict.fromkeys(["phot_g_mean_mag", "bp_rp"], "mag"),
}
SUN = np.array([11.1, 12.2, 7.3])  # km/s
MEMBERS, STARS_A_CLUSTER = 400, 20_000


def sky_files(stars, files):
    """For each file, its first pixel and the number of stars in each of its pixels."""
    pixels = np.arange(12 * NSIDE**2)
    x, _, z = TO_GALACTIC @ healpy.pix2vec(NSIDE, pixels, nest=True)
    density = 1 + 30 * np.exp(-np.abs(z) / 0.15 + 1.2 * x)
    counts = np.random.default_rng(0).multinomial(stars, density / density.sum())
    cuts = np.searchsorted(counts.cumsum(), np.arange(1, files) * stars / files)
    return [(a, counts[a:b]) for a, b in pairwise([0, *cuts, len(counts)])]


def draw_file(first, counts, release="DR3"):
    """The stars of those pixels, and their truth."""
    rng = np.random.default_rng(first)
    size = counts.sum()
    fine = np.repeat(np.arange(len(counts)) + first, counts) << 24
    fine += rng.integers(1 << 24, size=size)
    seen_at = np.array(healpy.pix2vec(NSIDE << 12, fine, nest=True)).T
    distance, absolute, colour, velocity = _field(seen_at @ TO_GALACTIC.T, rng)

    # Some stars are moved into clusters, each about one of them.
    member = np.zeros(size, bool)
    for rows in rng.permutation(size)[: size // STARS_A_CLUSTER * MEMBERS].reshape(
        -1, MEMBERS
    ):
        member[rows], distance[rows] = True, rng.uniform(1.5, 4)
        seen_at[rows] = seen_at[rows[0]] + rng.normal(0, 0.002, (MEMBERS, 3))
        velocity[rows] = velocity[rows[0]] + rng.normal(0, 0.7, (MEMBERS, 3))
        absolute[rows] = rng.triangular(0, 6, 6.5, MEMBERS)
        colour[rows] = _main_sequence(absolute[rows]) + rng.normal(0, 0.02, MEMBERS)
    ra, dec = angles(seen_at)
    dust = _dust(unit_vectors(ra, dec) @ TO_GALACTIC.T, distance)
    g_mag = absolute + 5 * np.log10(distance) + 10 + dust
    bp_rp = colour + dust / 2

    error = (0.015 + 0.5 * 10 ** (0.3 * (g_mag - 20))) * rng.uniform(0.8, 1.25, size)
    noise = 1.15 * error * rng.standard_normal((3, size))
    relative = (velocity - SUN) @ TO_GALACTIC / (4.74 * distance[:, None])
    east, north = unit_vectors(ra + 90, 0 * dec), unit_vectors(ra, dec + 90)
    solved = np.select([g_mag > 20.6, g_mag > 19], [3, 95], 31)
    wavenumber = 1.76 - 1.61 / np.pi * np.arctan(0.531 * bp_rp)
    nu_eff, pseudocolour = (np.where(solved == n, wavenumber, np.nan) for n in (31, 95))
    ecl_lat = latitudes(ra, dec)[1]
    if release == "DR3":
        bias = lindegren_zero_point(g_mag, nu_eff, pseudocolour, ecl_lat, solved)
        bias = np.nan_to_num(bias, nan=-0.02)
        own = {"astrometric_params_solved": solved}
    else:
        bias = 0.05 * np.sin(g_mag)
        own = {"astrometric_params": solved, "tentative_parallax_bias": bias}
    # What the correction leaves: a pattern on the sky.
    bias = bias + 0.02 * np.sin(np.radians(37 * ra)) * np.sin(np.radians(41 * dec))
    measured = {
        "parallax": 1 / distance + bias + noise[0],
        "parallax_error": error.astype("f4"),
        "pmra": (relative * east).sum(axis=1) + noise[1],
        "pmra_error": error.astype("f4"),
        "pmdec": (relative * north).sum(axis=1) + noise[2],
        "pmdec_error": error.astype("f4"),
        "ruwe": rng.normal(1, 0.05, size).astype("f4"),
    }
    source_id = (fine >> 16 << 35) + 128 * np.arange(1, size + 1)
    stars = pd.DataFrame(
        {
            "designation": f"Gaia {release} " + pd.Series(source_id).astype(str),
            "source_id": source_id,
            "ref_epoch": 2016.0 if release == "DR3" else 2017.5,
            "ra": ra,
            "dec": dec,
            **{name: pd.Series(x).mask(solved == 3) for name, x in measured.items()},
            **own,
            "nu_eff_used_in_astrometry": nu_eff.astype("f4"),
            "pseudocolour": pseudocolour.astype("f4"),
            "phot_g_mean_mag": g_mag.astype("f4"),
            "bp_rp": (bp_rp + rng.normal(0, 0.01 + error / 4)).astype("f4"),
            "ecl_lat": ecl_lat,
        }
    )
    truth = {"source_id": source_id, "true_parallax": 1 / distance, "member": member}
    return stars, pd.DataFrame(truth)


def write_file(folder, first, counts, release="DR3", columns=0, opener=None):
    """Write one file, padded to so many `columns`. Returns its stars' truth."""
    stars, truth = draw_file(first, counts, release)
    table = pa.table(stars).replace_schema_metadata()
    kinds = {name: str(kind) for name, kind in stars.dtypes.items()}
    other_kinds, other_cells = _padding(max(columns - len(kinds), 0))
    kinds |= {"designation": "string"} | other_kinds
    header = ["%ECSV 1.0", "---", "delimiter: ','", "datatype:"]
    for name, kind in kinds.items():
        header += ["-", f"  name: {name}", f"  datatype: {kind}"]
        header += [f"  unit: {UNITS[name]}"] if name in UNITS else []
    path = folder / f"GaiaSource_{first:06}-{first + len(counts) - 1:06}.csv.gz"
    with (opener or gzip.open)(path, "wb", compresslevel=1) as file:
        file.write("".join(f"# {line}\n" for line in header).encode())
        file.write(f"{','.join(kinds)}\n".encode())
        for batch in table.to_batches(len(other_cells)):
            cells = [column.cast(pa.string()).fill_null("null") for column in batch]
            cells[0] = pc.binary_join_element_wise('"', cells[0], '"', "")
            lines = pc.binary_join_element_wise(*cells, ",")
            lines = pc.binary_join_element_wise(lines, other_cells[: len(batch)], "")
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
    return truth


def scored(catalogue, truth):
    """Each star's error, and whether it is within a 32nd of a side of an edge."""
    truth, parts = truth.set_index("source_id"), []
    columns = ["source_id", CELL, "distance_q16", "distance_q50", "distance_q84"]
    for path in catalogue.glob("order*.parquet"):
        stars = pd.read_parquet(path, columns=columns)
        order = int(path.stem.split("_")[0].removeprefix("order"))
        pixels = stars[CELL] // 4 ** (ORDER - order - 5)
        x, y, _ = np.array(healpy.pix2xyf(32 << order, pixels, nest=True)) % 32
        at_edge = np.isin([x, y], [0, 31]).any(axis=0)
        parts.append(
            _errors(stars, truth).assign(at_edge=at_edge, order=np.int8(order))
        )
    return pd.concat(parts, ignore_index=True)


def edge_and_centre(catalogue, truth, scores, count):
    """Stars at an edge, and the same stars amid a disc as large as their region.

    The sky differs from place to place, so other stars would be no fair comparison.
    """
    edge, truth, parts = scores[scores["at_edge"]], truth.set_index("source_id"), []
    for _, star in edge.sample(count, random_state=0).iterrows():
        centre = healpy.pix2vec(2**ORDER, star[CELL], nest=True)
        radius = healpy.nside2resol(2 ** star["order"]) / np.sqrt(np.pi)
        disc, middle = (
            healpy.query_disc(2**ORDER, centre, size, nest=True)
            for size in (radius, radius / 2)
        )
        stars = pd.read_parquet(catalogue, filters=[(CELL, "in", disc)])
        near = edge[edge[CELL].isin(middle)]
        same = stars[stars["source_id"].isin(near["source_id"])]
        prior = fit_prior(stars.sample(min(len(stars), 2_000_000), random_state=0))
        again = same[["source_id", CELL]].join(apply_prior(same, prior))
        parts += [
            near.assign(place="edge"),
            _errors(again, truth).assign(place="centre"),
        ]
    return pd.concat(parts)


def _errors(stars, truth):
    """Of the distance modulus, and whether the 68% interval holds the truth."""
    stars = stars.join(truth.loc[stars["source_id"]].set_axis(stars.index))
    true = 1000 / stars["true_parallax"]
    return stars[["source_id", CELL, "member"]].assign(
        error=(5 * np.log10(stars["distance_q50"] / true)).astype("f4"),
        covered=true.between(stars["distance_q16"], stars["distance_q84"]),
    )


def accuracy(groups):
    def of(stars):
        stars = stars.dropna(subset="error")
        error, covered = stars["error"], stars["covered"].mean()
        found = len(stars), error.abs().median(), error.median(), covered
        return pd.Series(found, ["stars", "error", "bias", "covered"])

    return groups.apply(of)


def _field(directions, rng):
    """Stars brighter than G = 21 on these Galactic sight lines, by rejection."""
    size = len(directions)
    distance, absolute, colour = np.empty((3, size))
    thick = np.empty(size, bool)
    left = np.arange(size)
    while count := len(left):
        x, _, z = directions[left].T
        thick[left] = rng.random(count) < 0.15
        height = np.where(thick[left], 0.9, 0.3)
        distance[left] = rng.gamma(3, 1 / (1 - 0.35 * x + np.abs(z) / height))
        giant = rng.random(count) < 0.04
        dwarf = rng.triangular(1, 6, 12, count)
        absolute[left] = np.where(giant, rng.normal(1, 1, count), dwarf)
        colour[left] = np.where(giant, 1.3 - absolute[left] / 10, _main_sequence(dwarf))
        modulus = 5 * np.log10(distance[left]) + 10
        left = left[
            absolute[left] + modulus + _dust(directions[left], distance[left]) > 21
        ]
    colour += rng.normal(0, 0.05, size) - 0.1 * thick
    velocity = rng.standard_t(6, (size, 3)) * [30, 20, 15] * (1 + thick[:, None])
    velocity[:, 0] += 28 * distance * directions[:, 1]  # The disc's rotation.
    velocity[:, 1] -= 10 + 40 * thick
    return distance, absolute, colour, velocity


def _main_sequence(absolute):
    return 0.3 + 0.02 * absolute**2


def _dust(directions, distance):
    """The extinction in G."""
    x, y, z = directions.T
    patches = 1 + 0.6 * np.sin(9 * x + 4 * z) * np.sin(7 * y)
    reach = 0.12 / (np.abs(z) + 0.02)
    return 0.6 * patches * reach * (1 - np.exp(-distance / reach))


@cache
def _padding(columns, rows=2**15):
    """The types of further columns, and rows' ends as long and as varied as Gaia's."""
    rng = np.random.default_rng(0)
    makers = [
        *[("float32", lambda: rng.normal(0, 9, rows).astype("f4"))] * 5,
        *[("int16", lambda: rng.poisson(20, rows))] * 2,
        *[("float32", lambda: np.full(rows, "null"))] * 3,
        ("bool", lambda: np.full(rows, '"False"')),
    ]
    chosen = [makers[number % len(makers)] for number in range(columns)]
    cells = [pa.array(make()).cast(pa.string()) for _, make in chosen]
    ends = pc.binary_join_element_wise(pa.array([""] * rows), *cells, ",")
    kinds = {f"other_{number}": kind for number, (kind, _) in enumerate(chosen)}
    return kinds, pc.binary_join_element_wise(ends, "\n", "")
