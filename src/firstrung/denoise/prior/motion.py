"""What a proper motion says about a parallax."""

import numpy as np

from firstrung.numerics.sphere import TO_GALACTIC
from firstrung.xd.mixture import Floats

KM_S = 4.74047  # One astronomical unit a year.

# Round values for disc stars, in km/s along Galactic U, V and W. They only shape a
# feature; the prior learns from the data how luminosity depends on it.
_SUN = np.array([11.1, 18.0, 7.25])
_DISPERSION = np.array([30.0, 20.0, 15.0])


def kinematic_parallax(
    pmra: Floats, pmdec: Floats, position: tuple[Floats, Floats] | None
) -> Floats:
    """The parallax, in mas, under which a disc star's proper motion is most likely.

    With (ra, dec) in degrees, it allows for the Sun's motion and the shape of the
    velocity ellipsoid in that direction. Without, it follows the motion's size alone.
    """
    if position is None:
        return KM_S * np.hypot(pmra, pmdec) / np.hypot(*_DISPERSION[:2])
    ra, dec = np.radians(position)
    cos_ra, sin_ra, sin_dec = np.cos(ra), np.sin(ra), np.sin(dec)
    # The sky's two axes, in a velocity space where the ellipsoid is a unit sphere.
    east = [-sin_ra, cos_ra, np.zeros_like(ra)]
    north = [-sin_dec * cos_ra, -sin_dec * sin_ra, np.cos(dec)]
    axes = [_DISPERSION[:, None] * TO_GALACTIC @ np.array(a) for a in (east, north)]
    # The covariance of the velocity on the sky.
    (along_east, cross), (_, along_north) = [
        [(one * other).sum(axis=0) for other in axes] for one in axes
    ]
    reflex = [-(_SUN / _DISPERSION) @ axis for axis in axes]
    determinant = along_east * along_north - cross**2
    pull = (
        (along_north * pmra - cross * pmdec) / determinant,
        (along_east * pmdec - cross * pmra) / determinant,
    )
    size = pull[0] * pmra + pull[1] * pmdec
    drift = pull[0] * reflex[0] + pull[1] * reflex[1]
    # The maximum of N(KM_S μ / ϖ | reflex, ellipsoid) / ϖ².
    return KM_S * (np.sqrt(drift**2 + 8 * size) - drift) / 4
