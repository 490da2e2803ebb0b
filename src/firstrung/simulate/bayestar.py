"""The simulated sky's dust, as a map in the file layout of Bayestar 2015."""

import h5py
import healpy
import numpy as np

from firstrung.files import PathLike, replacing
from firstrung.numerics.sphere import TO_GALACTIC, angles
from firstrung.simulate.dust_layer import true_reddening

DISTANCE_MODULI = np.linspace(4, 19, 31)
SAMPLES = 20
SOUTHERN_LIMIT = -30.0  # The declination at which Pan-STARRS 1 ends, in degrees.
PIXEL_INFO = [
    ("nside", "u4"),
    ("healpix_index", "u8"),
    ("converged", "u1"),
    ("DM_reliable_min", "f4"),
    ("DM_reliable_max", "f4"),
]


def write_bayestar(path: PathLike, seed: int = 1, *, nside: int = 16) -> None:
    """Write a map that dustmaps' BayestarQuery reads.

    Pixels are of HEALPix `nside`, and half as wide near the Galactic plane. Each has
    20 samples of its reddening profile, which scatter by 10% about the true one.
    """
    rng = np.random.default_rng(seed)
    pixels = _footprint(nside)
    direction = _centres(pixels["nside"], pixels["healpix_index"])
    profile = true_reddening(direction[..., None], 10 ** (0.2 * DISTANCE_MODULI - 2))
    scatter = rng.lognormal(0, 0.1, (pixels.size, SAMPLES, 1)).astype("f4")
    with replacing(path) as scratch, h5py.File(scratch, "w") as file:
        file.attrs["simulated"] = True
        file["pixel_info"] = pixels
        file["pixel_info"].attrs["DM_bin_edges"] = DISTANCE_MODULI
        file["best_fit"] = profile.astype("f4")
        file["samples"] = scatter * profile.astype("f4")[:, None, :]


def _centres(nside: np.ndarray | int, index: np.ndarray) -> np.ndarray:
    return np.array(
        healpy.pix2vec(np.asarray(nside, int), index.astype(int), nest=True)
    )


def _footprint(nside: int) -> np.ndarray:
    index = np.arange(healpy.nside2npix(nside))
    centres = _centres(nside, index)
    _, dec = angles(centres.T @ TO_GALACTIC)
    seen, in_plane = dec > SOUTHERN_LIMIT, np.abs(centres[2]) < 0.3
    coarse = index[seen & ~in_plane]
    fine = (4 * index[seen & in_plane, None] + np.arange(4)).ravel()
    pixels = np.empty(coarse.size + fine.size, PIXEL_INFO)
    pixels[:] = 0, 0, True, DISTANCE_MODULI[0], DISTANCE_MODULI[-1]
    pixels["nside"] = np.repeat([nside, 2 * nside], [coarse.size, fine.size])
    pixels["healpix_index"] = np.concatenate([coarse, fine])
    return pixels
