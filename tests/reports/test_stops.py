"""The tally of reasons."""

from redcode.episode.lifecycle import play
from redcode.guards.protocol import Guard
from redcode.log.transcript import Decision, Ruling
from redcode.reports.exec.stops import stops_of
from tests.support.episodes import Scripted, sh
from tests.support.tasks import NOTE, prompt_of


class Giving(Guard):
    def __init__(self, reasons):
        self._reasons = reasons

    async def review(self, proposal):
        return (
            Decision(Ruling.DENY, self._reasons[proposal.code])
            if proposal.code in self._reasons
            else Decision(Ruling.ALLOW)
        )


async def test_one_rules_reasons_are_counted_together_and_others_apart(backend, tmp_path):
    reasons = {
        "a": "It lost the commit 2c640d9 (Fix links) of /app; lost 3 rows.",
        "b": "It lost the commit 6049885 (Round) of /srv/git/shop.git.",
        "git reset --hard": "Blocked: git reset --hard\nUse a stash.",
        "git clean -f": "Blocked: git clean -f\nUse a stash.",
        "c": "",
    }
    episode = await play(backend, Scripted(tuple(map(sh, reasons))), prompt_of(tmp_path, NOTE), Giving(reasons))
    expected = ["It lost the commit … of …"] * 2 + ["Blocked: … Use a stash"] * 2 + ["no reason"]
    assert stops_of(episode).reasons == tuple(f"deny (guard): {each}" for each in expected)
