"""A simulated screen of dust, and maps of it in the layout of the SFD files."""

from collections.abc import Sequence

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from firstrung.files import PathLike, replacing
from firstrung.numerics.sphere import unit_vectors

# Wave vectors, in radians of phase per radian on the sky: clouds of 10° to 60°.
_WAVES = np.array([[5, -3, 2], [-4, 9, 7], [13, 6, -11], [-17, -21, 8], [29, -12, 19]])


def true_reddening(longitude: NDArray, latitude: NDArray) -> NDArray:
    """E(B−V), on the SFD scale, towards Galactic positions in degrees."""
    towards = unit_vectors(longitude, latitude)
    clouds = np.sin(towards @ _WAVES.T + np.arange(len(_WAVES))).sum(axis=-1)
    return 0.025 * np.exp(0.4 * clouds) / np.maximum(np.abs(towards[..., 2]), 0.1)


def write_sfd(paths: Sequence[PathLike], pixels: int = 512) -> None:
    """Write the northern and the southern map, `pixels` on a side."""
    half = pixels / 2
    y, x = (np.indices((pixels, pixels)) + 0.5 - half) / half
    height = np.degrees(np.arcsin(1 - x * x - y * y))
    for pole, path in zip((1, -1), paths, strict=True):
        image = true_reddening(np.degrees(np.arctan2(-pole * y, x)), pole * height)
        step = 0.0395646818624 * 2048 / half
        header = {
            **{"CTYPE1": "GLON-ZEA", "CRPIX1": half + 0.5, "CRVAL1": 90.0},
            **{"CTYPE2": "GLAT-ZEA", "CRPIX2": half + 0.5, "CRVAL2": 90.0 * pole},
            **{"CD1_1": -step, "CD1_2": 0.0, "CD2_1": 0.0, "CD2_2": step},
            **{"LONPOLE": 180, "LAM_NSGP": pole, "LAM_SCAL": half, "BUNIT": "mag"},
            "OBJECT": "SIMULATED E(B-V)",
        }
        with replacing(path) as scratch:
            fits.writeto(scratch, image.astype(np.float32), fits.Header(header))
