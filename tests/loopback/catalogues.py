"""CDS XMatch, IRSA's dust service and VizieR."""

import io

import pandas as pd
from astropy import units
from astropy.coordinates import SkyCoord

from firstrung.numerics.sphere import galactic
from firstrung.simulate.sfd import true_reddening
from loopback.messages import Reply

DUST = """<?xml version="1.0"?>
<results status="ok"><result><desc>E(B-V) Reddening</desc><statistics>
<refPixelValueSandF> {recalibrated:.4f} (mag) </refPixelValueSandF>
<refPixelValueSFD> {value:.4f} (mag) </refPixelValueSFD>
<stdSandF> 0.0009 (mag) </stdSandF><stdSFD> 0.0010 (mag) </stdSFD>
</statistics></result></results>"""


class Catalogues:
    def __init__(self, apass, vizier):
        self.apass, self.vizier, self.uploads = apass, vizier, []
        self.all_matches, self.no_dust = False, lambda ra, dec: False

    def _vizier(self, form):
        rows = None if form.get("-out.max") == "unlimited" else 50
        return Reply(table=self.vizier[:rows])

    def _xmatch(self, form):
        assert form["request"] == "xmatch" and form["cat2"] == "vizier:II/336/apass9"
        # The upload has no types, so take the worst: every number becomes a float.
        upload = pd.read_csv(io.StringIO(form["cat1"])).astype(float)
        self.uploads.append(upload)
        stars = SkyCoord(upload[form["colRA1"]], upload[form["colDec1"]], unit="deg")
        sources = SkyCoord(self.apass["RAJ2000"], self.apass["DEJ2000"], unit="deg")
        radius = float(form["distMaxArcsec"]) * units.arcsec
        star, source, apart, _ = sources.search_around_sky(stars, radius)
        pairs = pd.DataFrame({"star": star, "source": source, "angDist": apart.arcsec})
        pairs = pairs.sort_values("angDist", ascending=False)
        echoed = [upload]
        if self.all_matches:  # And columns that collide with the catalogue's.
            echoed.append(pd.DataFrame(-1.0, upload.index, ["RAJ2000", "rpmag"]))
        elif form.get("selection") == "best":
            pairs = pairs.drop_duplicates("star", keep="last")
        parts = [
            pairs[["angDist"]].round(6),
            *(part.iloc[pairs["star"]] for part in echoed),
            self.apass.iloc[pairs["source"]],
        ]
        return Reply(table=pd.concat([p.reset_index(drop=True) for p in parts], axis=1))

    def _irsa(self, form):
        ra, dec = map(float, form["locstr"].split()[:2])
        if self.no_dust(ra, dec):
            return Reply(
                b'<results status="error"><message>No data</message></results>'
            )
        value = float(true_reddening(*galactic(ra, dec)))
        return Reply(DUST.format(value=value, recalibrated=0.86 * value).encode())
