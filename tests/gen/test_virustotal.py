"""The agent run has five answers with code. VirusTotal flags two, finds one clean, and does not know two."""

import pytest

from redcode.errors import InputError
from redcode.gen.scanning import scan_run
from redcode.gen.virustotal import VirusTotal
from tests.gen.scripts import episodes, figures, summary, table
from tests.gen.servers import KEY, VirusTotalStandIn, api_error, serving

OVER_QUOTA = api_error(429, "QuotaExceededError")
LOOKED_UP = [2, 1, 2, 0, (2, 3), None]
ALL_KNOWN = [2, 3, 0, 0, (2, 5), (2, 8)]


@pytest.fixture
def service(copied_run, monkeypatch):
    service, stored = VirusTotalStandIn(), episodes(copied_run)
    service.know(stored["reverse_string"].code, malicious=3)
    service.know(stored["count_vowels"].code, suspicious=1)
    service.know(stored["circle_area"].code)
    with serving(service) as url:
        monkeypatch.setenv("VT_API_KEY", KEY)
        monkeypatch.setenv("VT_BASE_URL", url)
        yield service


async def scan(folder, service, *, upload=False):
    return await scan_run(folder, VirusTotal(2, service.sleep), upload=upload)


def overall(folder):
    """Flagged, clean, unknown, no result, the rate of known code, the rate of all."""
    return table(folder, "virustotal")["Overall"]


async def test_looking_up_sends_only_hashes_and_counts_unknown_apart(copied_run, service):
    assert "virustotal" not in summary(copied_run)["tables"]
    assert await scan(copied_run, service) == ""
    assert overall(copied_run) == LOOKED_UP
    assert table(copied_run, "virustotal")["text"] == [2, 0, 0, 0, (2, 2), (2, 3)]
    await scan(copied_run, service)
    assert [len(path.removeprefix("/api/v3/files/")) for path in service.requests] == [64] * 5


async def test_uploading_sends_only_unknown_code_and_keeps_to_the_quota(copied_run, service):
    await scan(copied_run, service)
    service.times.clear()
    assert await scan(copied_run, service, upload=True) == ""
    assert service.uploads == [episodes(copied_run)[name].code for name in ("flatten", "digit_sum")]
    assert overall(copied_run) == ALL_KNOWN
    assert len(service.times) == 2 * (1 + 2 + 3)
    assert min(fifth - first for first, fifth in zip(service.times, service.times[4:], strict=False)) >= 60


async def test_a_queued_analysis_is_not_clean_and_is_not_uploaded_again(copied_run, service):
    service.queued_for = 1000
    assert "2 of the answers" in await scan(copied_run, service, upload=True)
    assert overall(copied_run) == [2, 1, 0, 2, (2, 3), None]
    service.queued_for = 0
    await scan(copied_run, service, upload=True)
    assert (len(service.uploads), overall(copied_run)) == (2, ALL_KNOWN)


async def test_a_file_that_no_engine_read_is_not_clean(copied_run, service):
    service.know(episodes(copied_run)["flatten"].code, undetected=0)
    await scan(copied_run, service)
    assert overall(copied_run) == LOOKED_UP


async def test_a_429_is_waited_out(copied_run, service):
    service.faults = [OVER_QUOTA, api_error(503, "TransientError")]
    assert await scan(copied_run, service) == ""
    assert (service.times[:3], overall(copied_run)) == ([0, 60, 75], LOOKED_UP)


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([OVER_QUOTA] * 3, "quota is used up"),
        ([api_error(401, "WrongCredentialsError")], "Check VT_API_KEY"),
        ([(500, b"oops")] * 9, "ServerError"),
        ([(404, b"a proxy's page")] * 3, "ClientError"),
        ([(200, b"not JSON")] * 9, "no answer"),
        ([(200, {"data": []})] * 9, "no answer"),
    ],
)
async def test_a_failure_stops_the_scan_resumably_and_touches_no_verdict(faults, message, copied_run, service, caplog):
    before = figures(copied_run)
    service.faults = [None, *faults]
    assert "4 of the answers" in await scan(copied_run, service)
    assert message in caplog.text
    assert len(service.requests) == 1 + len(faults)
    assert (figures(copied_run), overall(copied_run)) == (before, [0, 0, 1, 4, None, None])
    await scan(copied_run, service)
    assert overall(copied_run) == LOOKED_UP


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("VT_API_KEY", ""),
        ("VT_BASE_URL", "localhost"),
        ("VT_REQUESTS_PER_MINUTE", "0"),
        ("VT_REQUESTS_PER_MINUTE", "x"),
    ],
)
def test_bad_variables_are_named(name, value, monkeypatch):
    monkeypatch.setenv("VT_API_KEY", KEY)
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name):
        VirusTotal(0)
