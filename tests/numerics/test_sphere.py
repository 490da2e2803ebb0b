import numpy as np
import pytest
from astropy.coordinates import SkyCoord

from firstrung.numerics.sphere import galactic, latitudes


def test_coordinates_agree_with_astropy():
    ra, dec = np.random.default_rng(0).uniform([0, -90], [360, 90], (200, 2)).T
    sky = SkyCoord(ra, dec, unit="deg")
    ours = SkyCoord(*galactic(ra, dec), unit="deg", frame="galactic")
    assert sky.separation(ours).arcsec.max() < 0.05
    b, beta = latitudes(ra, dec)
    assert b == pytest.approx(sky.galactic.b.deg, abs=2e-5)
    assert beta == pytest.approx(sky.barycentricmeanecliptic.lat.deg, abs=5e-5)
