import numpy as np
import pandas as pd
import pytest
from loopback import FAULTS, Fault

from firstrung.archives.apass import standard_apass
from firstrung.archives.criteria import Match
from firstrung.archives.errors import ServiceError
from firstrung.archives.settings import Xmatch
from firstrung.archives.xmatch import XmatchClient
from firstrung.sample.crossmatch import crossmatch


@pytest.fixture
def match(impatient, sky):
    def run(stars=sky.gaia, **settings):
        client = XmatchClient(Xmatch(**impatient("/xmatch"), **settings))
        reply = client.download(stars, Match()).table.rename(columns=str.lower)
        return reply[["source_id", "angdist"]].join(standard_apass(reply))

    return run


@pytest.fixture
def check(sky):
    local = crossmatch(sky.gaia, sky.apass, Match())

    def same(matches):
        assert list(matches["source_id"]) == list(local["source_id"])
        pd.testing.assert_frame_equal(matches, local, rtol=0, atol=1e-5)

    return same


def test_it_agrees_with_the_local_match_and_uploads_no_identifier(server, match, check):
    matches = match(piece_rows=70)
    check(matches)
    assert (np.diff(matches["source_id"]) == 1).any()
    assert all(upload.max().max() < 1000 for upload in server.uploads)


def test_repeated_columns_and_several_matches(server, match, check):
    server.all_matches = True
    check(match())


def test_proper_motion_is_applied(server, match, sky):
    source = sky.apass.iloc[0]
    star = pd.DataFrame(
        {
            "source_id": [2**60 + 1],
            "ra": source.RAJ2000,
            "dec": source.DEJ2000 + 40 / 3600,
        }
    )
    assert match(star.assign(pmra=0.0, pmdec=np.nan)).empty
    (row,) = match(star.assign(pmra=0.0, pmdec=10_000.0)).itertuples()
    assert row.source_id == 2**60 + 1 and row.angdist < 1e-3


@pytest.mark.parametrize("how", ["flagged", "flagged and whole", "short", *FAULTS])
def test_a_bad_reply_is_an_error_and_is_not_kept(server, match, check, cache, how):
    server.fault = Fault(how, "xmatch")
    with pytest.raises(ServiceError, match="CDS XMatch"):
        match()
    assert not list(cache.glob("*"))
    assert len(server.requests) == {"403": 1, "short": 4}.get(how, 2 - ("flag" in how))
    server.fault = None
    check(match())


def test_a_rerun_uploads_only_what_is_missing(server, match, check):
    server.fault = Fault("503", "xmatch", after=2)
    with pytest.raises(ServiceError):
        match(piece_rows=70)
    server.fault, server.uploads = None, []
    check(match(piece_rows=70))
    assert min(upload["upload_row"].min() for upload in server.uploads) == 70
