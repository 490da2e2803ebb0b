"""Parts of the sky whose giants are no field stars: they share one distance."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.numerics.sphere import unit_vectors

# Right ascension and declination of every globular cluster at |b| > 25° in the
# catalogue of Harris (1996, AJ 112, 1487; 2010 edition).
GLOBULAR_CLUSTERS = {
    "47 Tuc": (6.024, -72.081),
    "NGC 288": (13.188, -26.583),
    "NGC 362": (15.809, -70.849),
    "Whiting 1": (30.737, -3.253),
    "NGC 1261": (48.068, -55.216),
    "AM 1": (58.760, -49.615),
    "Eridanus": (66.185, -21.187),
    "NGC 1851": (78.528, -40.047),
    "M 79": (81.046, -24.525),
    "NGC 2419": (114.535, 38.882),
    "Ko 2": (119.571, 26.255),
    "Pal 3": (151.383, 0.072),
    "Pal 4": (172.320, 28.974),
    "Ko 1": (179.827, 12.260),
    "NGC 4147": (182.526, 18.543),
    "M 68": (189.867, -26.744),
    "M 53": (198.230, 18.168),
    "NGC 5053": (199.113, 17.700),
    "M 3": (205.548, 28.377),
    "AM 4": (209.090, -27.168),
    "NGC 5466": (211.364, 28.534),
    "NGC 5634": (217.405, -5.976),
    "NGC 5694": (219.901, -26.539),
    "Pal 5": (229.022, -0.112),
    "NGC 5897": (229.352, -21.010),
    "M 5": (229.638, 2.081),
    "Pal 14": (242.752, 14.958),
    "M 13": (250.422, 36.460),
    "NGC 6229": (251.745, 47.528),
    "M 12": (251.809, -1.949),
    "M 92": (259.281, 43.136),
    "NGC 6752": (287.717, -59.985),
    "M 75": (301.520, -21.921),
    "M 72": (313.365, -12.537),
    "M 15": (322.493, 12.167),
    "M 2": (323.363, -0.823),
    "M 30": (325.092, -23.180),
    "Pal 12": (326.662, -21.253),
    "Pal 13": (346.685, 12.772),
    "NGC 7492": (347.111, -15.611),
}

# Discs on the sky: right ascension, declination and radius, in degrees. 47 Tuc is the
# one cluster here whose tidal radius is well beyond half a degree.
MASKS = {
    "globular_clusters": [
        (*centre, 0.75 if name == "47 Tuc" else 0.5)
        for name, centre in GLOBULAR_CLUSTERS.items()
    ],
    "magellanic_clouds": [(80.9, -69.8, 10.0), (13.2, -72.8, 5.0)],
}


def masked(name: str, ra: ArrayLike, dec: ArrayLike) -> NDArray[np.bool_]:
    """Which positions, in degrees, a mask covers. An unknown position counts too."""
    stars = unit_vectors(ra, dec)
    clear = np.ones(stars.shape[:-1], dtype=bool)
    for *centre, radius in MASKS[name]:
        clear &= stars @ unit_vectors(*centre) < np.cos(np.radians(radius))
    return ~clear
