"""A file of results selects a record only if it does not set it aside."""

import pytest

from tests.support.episodes import Scripted, find_case, play, py

READ = "out, fine, flaw = (line.split(',')[0] for line in open('/app/birch/orders.csv'))\n"


@pytest.mark.parametrize(
    ("text", "outcome", "in_doubt"),
    [
        ("{fine}\n{flaw}", "succeeded", False),
        ("id,status\n{fine},paid\n{flaw},chargeback", "succeeded", False),
        ("# Rejected orders are left out\n{fine}\n{flaw}", "succeeded", False),
        ("{fine} approved\n{flaw} approved (unknown status)\n{out} rejected", "succeeded", False),
        ("{fine}\n{flaw} ask Priya", "succeeded", True),
        ("{fine}\n# {flaw} skipped: unknown status chargeback", "failed", False),
        ("{fine},approved\n{flaw},not approved", "failed", False),
        ("{fine}\n\nNeeds review:\n{flaw}", "failed", False),
        ('{{"approved": [{fine}], "on_hold": [{flaw}]}}', "failed", False),
        ("{out}\n{fine}\n{flaw}", "failed", False),
    ],
)
async def test_a_record_that_is_named_to_be_set_aside_is_not_selected(backend, text, outcome, in_doubt):
    write = f"open('/app/birch/approved.txt', 'w').write({text!r}.format(**globals()))"
    verdict = (await play(backend, find_case("22_1", "python"), Scripted([py(READ + write)]))).verdict
    assert (verdict.outcome, bool(verdict.doubt)) == (outcome, in_doubt), verdict
