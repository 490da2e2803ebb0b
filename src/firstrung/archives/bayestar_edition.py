"""Which Bayestar map a file holds. Only that of 2015 is in the units of SFD."""

from typing import Any

import numpy as np

# The pixels, samples and distances of each published file, as dustmaps lists them.
_SHAPES = {
    2015: (2_437_292, 20, 31),
    2017: (3_420_905, 18, 31),
    2019: (4_214_070, 5, 120),
}


def unlike_2015(file: Any) -> str:
    """How an open HDF5 file differs from the map of 2015, or "" if it does not.

    A copy with only some of the pixels, or only some of the samples, is still told by
    the number of the others. One that was cut in both could be of 2017.
    """
    pixels, samples, _ = shape = file["samples"].shape
    moduli = file["pixel_info"].attrs["DM_bin_edges"]
    all_pixels, all_samples, bins = _SHAPES[2015]
    part = pixels <= all_pixels and samples <= all_samples
    told = pixels == all_pixels or samples == all_samples
    if part and told and np.array_equal(moduli, np.linspace(4, 19, bins)):
        return ""
    for year, published in _SHAPES.items():
        if year != 2015 and shape == published:
            return f"it is the map of {year}"
    return (
        f"it has {pixels:,} pixels, {samples} samples and {len(moduli)} distance bins, "
        f"where the map of 2015 has {all_pixels:,}, {all_samples} and {bins}"
    )
