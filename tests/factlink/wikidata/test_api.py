import email.utils
import re
import time

import pytest

from factlink.wikidata import api
from factlink_core.errors import FactlinkError

LAG = {"error": {"code": "maxlag", "info": "Waiting for db: 7 seconds lagged.", "lag": 7}}


def search(wikibase, contact=None, times=1):
    client = api.Api(wikibase.url, contact)
    return [client.get("wbsearchentities", search="Ada")["search"] for _ in range(times)]


def test_a_request_names_the_program_and_its_contact_and_yields_to_lag(wikibase):
    search(wikibase, "ada@example.org")
    (agent,) = wikibase.agents
    assert re.fullmatch(r"factlink-bot/[\d.]+ \(ada@example\.org\) python-requests/\S+", agent)
    assert wikibase.asked[0]["maxlag"] == "5"


def test_a_busy_server_gets_the_time_that_it_asks_for_or_more(wikibase):
    date = email.utils.formatdate(time.time() + 700, usegmt=True)
    wikibase.faults = {
        1: (200, {"Retry-After": "1"}, LAG),
        2: (429, {"Retry-After": "33"}, "Too many requests"),
        3: (503, {"Retry-After": "soon"}, ""),
        4: "hang up",
        5: (200, {"Retry-After": "99"}, LAG),
        6: (429, {"Retry-After": date}, ""),
    }
    assert search(wikibase) == [[]]
    assert wikibase.waits == [5, 33, 20, 40, 99, pytest.approx(600, abs=100)]


def test_it_gives_up_on_a_server_that_stays_busy(wikibase):
    wikibase.faults = dict.fromkeys(range(99), (200, {}, LAG))
    with pytest.raises(FactlinkError, match=r"busy \('maxlag'\)\. Try again later"):
        search(wikibase)
    assert len(wikibase.asked) == 9


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((429, {"Retry-After": "3600"}, ""), "Try again in 60 minutes"),
        ((403, {}, "Please set a user-agent"), "--contact"),
        ((301, {"Location": "/other/api.php?search=Ada"}, ""), "moved to '/other/api.php'"),
        ((404, {}, {}), r"\(HTTP 404\) is not that of a Wikibase"),
        ((200, {}, "<html>Please log in</html>"), "not that of a Wikibase"),
        ((200, {}, []), "not that of a Wikibase"),
        ((200, {}, {"error": {"code": "badvalue", "info": "Unrecognized"}}), "Unrecognized"),
        ("hang up", "cannot be reached"),
    ],
)
def test_any_other_fault_stops_at_once_with_its_cause(wikibase, fault, message):
    wikibase.faults = {1: fault}
    with pytest.raises(FactlinkError, match=message):
        search(wikibase)
    assert (len(wikibase.asked), wikibase.waits) == (1, [])


@pytest.mark.parametrize(("contact", "pause"), [("ada@example.org", 0.3), (None, 6)])
def test_requests_keep_to_wikimedias_rate(wikibase, monkeypatch, caplog, contact, pause):
    monkeypatch.setattr(api, "WIKIDATA", "127.0.0.1")
    search(wikibase, contact, times=3)
    assert wikibase.waits == pytest.approx([pause, pause])
    assert caplog.text.count("--contact") == (contact is None)


def test_a_refusal_does_not_ask_for_a_contact_that_was_given(wikibase):
    wikibase.faults = {1: (403, {}, "")}
    with pytest.raises(FactlinkError, match="another network"):
        search(wikibase, "ada@example.org")
