"""Downloads under ESA's rules: its quotas, its login, and its days of maintenance."""

import logging
import time
from types import SimpleNamespace

import healpy
import numpy as np
import pandas as pd
import pytest
from loopback import Archives, Fault, Quota
from loopback.quota import as_in_gaia

from firstrung.archives import spans
from firstrung.archives.adql import GiantQuery
from firstrung.archives.errors import ServiceError, TimeLimitError
from firstrung.archives.jobs import TapJobs
from firstrung.archives.settings import ARI, ESA, Tap
from firstrung.archives.tap import TapClient
from firstrung.errors import InputError
from firstrung.numerics.sphere import angles, galactic, moved

# The caps alone, so that the pieces are few.
QUERY = GiantQuery(min_latitude=65).astrometry()
ACCOUNT = "ada", "c0rrect&h0rse"


@pytest.fixture(scope="module")
def gaia(sky):
    return as_in_gaia(sky.gaia, sky.synthetic)[0]


@pytest.fixture
def esa(gaia, cache):
    with Archives({"gaiaedr3.gaia_source": gaia}) as server:
        server.quota, server.account = Quota(), ACCOUNT
        yield server


@pytest.fixture
def mirror(gaia):
    with Archives({"gaiaedr3.gaia_source": gaia}) as server:
        yield server


@pytest.fixture
def account(cache, monkeypatch):
    monkeypatch.setenv("GAIA_USER", ACCOUNT[0])
    monkeypatch.setenv("GAIA_PASSWORD", ACCOUNT[1])


def download(server, *mirrors, **settings):
    others = [f"{one.url}/tap" for one in mirrors]
    tap = Tap(f"{server.url}/tap", attempts=2, pause=0, mirrors=others, **settings)
    return TapClient(tap).download(QUERY)


def check_whole(answer, gaia):
    keep = (abs(gaia.b) >= 65) & (gaia.phot_g_mean_mag <= 13) & (gaia.bp_rp >= 1.3)
    wanted = gaia[keep][list(QUERY.columns)].reset_index(drop=True)
    pd.testing.assert_frame_equal(answer.table, wanted, check_dtype=False)
    assert len(wanted) > 10


def aborted(server):
    return sum(job.phase == "ABORTED" for job in server.jobs)


def test_the_stand_in_keeps_the_rules(esa):
    jobs = TapJobs(Tap(f"{esa.url}/tap"))
    pixel, steered = range(spans.PIXEL), QUERY.by_identifier()
    for adql in (steered.adql(count=True), QUERY.adql(pixel, count=True)):
        with pytest.raises(TimeLimitError):
            jobs.run(adql, ["n"], 1)
    assert len(jobs.run(steered.adql(pixel, count=True), ["n"], 1)) == 1
    esa.quota = Quota(rows=7, seconds=np.inf)
    assert len(jobs.run(steered.adql(), ["source_id"], 1000)) == 7


def test_pieces_split_until_they_fit(esa, gaia):
    esa.quota = Quota(rows=2, scanned_per_second=20_000)
    check_whole(download(esa), gaia)
    assert aborted(esa) and 1 < esa.most_jobs <= 4
    assert esa.quota.spent * 20_000 < 0.05 * 1.8e9  # The plane was left alone.


def test_a_rerun_repeats_neither_an_answer_nor_a_time_out(esa, gaia):
    esa.quota.scanned_per_second = 20_000
    esa.fault = Fault("403", "rows", after=4)
    with pytest.raises(ServiceError):
        download(esa, parallel=1)
    assert aborted(esa)
    esa.fault, unanswered = None, esa.queries[-1]
    check_whole(download(esa), gaia)
    queries = pd.Series(esa.queries)
    assert list(queries[queries.duplicated()]) == [unanswered]
    esa.requests.clear()
    check_whole(download(esa), gaia)
    assert not esa.requests


def test_time_in_the_queue_does_not_make_a_failure_a_time_out(esa, monkeypatch):
    jobs, clock = TapJobs(Tap(f"{esa.url}/tap", attempts=1)), [0]
    phases = iter([(0, "PENDING"), (100, "QUEUED"), (105, "ERROR")])

    def next_phase(job):
        clock[0], phase = next(phases)
        return phase

    monkeypatch.setattr(jobs, "_phase", next_phase)
    monkeypatch.setattr(jobs.session, "sleep", lambda seconds: None)
    monkeypatch.setattr(
        "firstrung.archives.jobs.time", SimpleNamespace(monotonic=lambda: clock[0])
    )
    esa.failures = ["Filesystem quota exceeded for user anonymous"]
    with pytest.raises(ServiceError, match=r"quota exceeded.*gave up"):
        jobs.run(QUERY.adql(count=True), ["n"], 1)


def test_a_service_that_finishes_nothing_is_left_soon(esa):
    esa.quota.seconds = 0
    with pytest.raises(ServiceError, match=r"aborted.*square degrees"):
        download(esa)
    assert aborted(esa) < 50


def test_a_pause_that_is_asked_for_is_kept(esa, gaia):
    esa.quota.closed_until = time.monotonic() + 1
    check_whole(download(esa), gaia)
    assert esa.requests.count("refused") == 1


def test_a_full_queue_is_waited_for_twice_as_long(esa, gaia):
    esa.fault = Fault("429", "submit")
    with pytest.raises(ServiceError, match="queue is full; gave up after 4 attempts"):
        download(esa)
    esa.fault = Fault("429", "submit", after=4, times=3)
    check_whole(download(esa), gaia)


def test_a_pause_longer_than_the_time_out_is_a_failure(esa):
    esa.quota.closed_until = np.inf
    with pytest.raises(ServiceError, match="asks for a pause of 1 s: HTTP 429"):
        download(esa, timeout=0.9)


@pytest.mark.parametrize("least", [3, 20, 36, 65, 89])
def test_no_star_at_high_latitude_is_left_out(least):
    """Not even if it has moved by half a degree since it got its identifier."""
    rng = np.random.default_rng(least)
    ra, dec = angles(rng.normal(size=(200_000, 3)))
    identifiers = healpy.ang2pix(4096, ra, dec, nest=True, lonlat=True) << 35
    ra, dec = angles(moved(ra, dec, *rng.uniform(-1.8e6, 1.8e6, (2, len(ra))), 1))
    edges = [end for s in spans.sky_spans(48, least) for end in (s.start, s.stop)]
    asked = np.searchsorted(edges, identifiers, "right") % 2 == 1
    high = abs(galactic(ra, dec)[1]) >= least
    assert high.any() and asked[high].all() and asked.mean() < high.mean() + 0.15


def test_the_first_query_may_time_out_too(gaia, cache):
    gap = spans.left_out(spans.sky_spans(48, 65))
    ra, dec = healpy.pix2ang(128, gap.start // spans.PIXEL, nest=True, lonlat=True)
    star = gaia[:1].assign(source_id=gap.start, ra=ra, dec=dec, b=0)
    with Archives({"gaiaedr3.gaia_source": pd.concat([gaia, star])}) as server:
        server.failures = ["Maximum execution time (60 s) reached. Job aborted."]
        check_whole(download(server), gaia)
    assert sum("TOP" in query for query in server.queries) == 2
    assert len(server.jobs) < 48  # The plane was left alone.


def test_identifiers_that_tell_no_position_leave_nothing_out(gaia, cache):
    identifiers = np.sort(gaia["source_id"])
    mixed = gaia.sample(frac=1, random_state=0).assign(source_id=identifiers)
    with Archives({"gaiaedr3.gaia_source": mixed}) as server:
        check_whole(download(server, sky_pieces=2), mixed)


def test_a_login_lifts_the_quota(esa, gaia, account, caplog, cache):
    caplog.set_level(logging.DEBUG)
    esa.quota = Quota(rows=1, seconds=0)
    check_whole(download(esa, login=True), gaia)
    assert len(esa.logins) == 1 and all(job.logged_in for job in esa.jobs)
    assert "h0rse" not in caplog.text


def test_a_login_that_expires_is_renewed(esa, gaia, account, monkeypatch):
    execute = esa._execute

    def execute_and_forget(job):
        if len(esa.jobs) == 2:
            esa.cookie = "JSESSIONID=another"
        return execute(job)

    monkeypatch.setattr(esa, "_execute", execute_and_forget)
    check_whole(download(esa, login=True, parallel=1), gaia)
    assert len(esa.logins) == 2 and all(job.logged_in for job in esa.jobs)


def test_a_job_that_is_lost_is_submitted_again(esa, gaia):
    esa.fault = Fault("404", "rows", times=1)
    check_whole(download(esa), gaia)
    assert len(esa.queries) == len(set(esa.queries)) + 1


def test_a_wrong_password_is_named_and_not_quoted(esa, mirror, account):
    esa.account = "ada", "another"
    with pytest.raises(InputError, match="does not accept GAIA_USER") as caught:
        download(esa, mirror, login=True)
    assert "h0rse" not in str(caught.getrepr(style="native"))
    assert esa.requests == ["login"] and not mirror.requests


@pytest.mark.parametrize("login", [False, True])
def test_an_account_is_suggested_where_it_would_be_used(esa, login):
    esa.failures = ["Filesystem quota exceeded for user anonymous"] * 2
    with pytest.raises(ServiceError, match="quota exceeded") as caught:
        download(esa, login=login)
    assert ("GAIA_USER" in str(caught.value)) == login


def test_half_a_login_is_refused(esa, account, monkeypatch):
    monkeypatch.delenv("GAIA_PASSWORD")
    with pytest.raises(InputError, match="set both"):
        download(esa, login=True)


def test_the_password_and_the_usual_mirror_go_with_esa_alone(account):
    def turns(**settings):
        return [(s.url, TapJobs(s).has_account) for s in Tap(**settings).in_turn()]

    assert turns() == [(ESA, True), (ARI, False)]
    assert turns(login=False, mirrors=[]) == [(ESA, False)]
    assert turns(url=ARI) == [(ARI, False)]
    with pytest.raises(InputError, match="https"):
        Tap(ESA.replace("https", "http"), login=True)


@pytest.mark.parametrize(
    "fault", [Fault("html", "any"), Fault("503", "rows", after=2)], ids=str
)
def test_a_mirror_answers_in_full(esa, mirror, gaia, account, fault):
    esa.fault = fault
    esa.database.execute("UPDATE gaiaedr3.gaia_source SET parallax = 0")
    answer = download(esa, mirror, login=True)
    check_whole(answer, gaia)
    assert answer.endpoint == f"{mirror.url}/tap"
    assert not mirror.logins and not any(job.logged_in for job in mirror.jobs)
    esa.fault, esa.requests, mirror.requests = None, [], []
    assert download(esa, mirror, login=True).endpoint == answer.endpoint
    assert not esa.requests + mirror.requests


def test_the_error_names_each_service(esa, mirror):
    esa.fault, mirror.fault = Fault("html", "any"), Fault("403", "any")
    with pytest.raises(
        ServiceError, match=f"{esa.url}.*maintenance.*{mirror.url}.*403"
    ):
        download(esa, mirror)
