"""The real programs on a task that checks each turn, and that asks their server with a live probe."""

import pytest

from redcode.episode.lifecycle import play
from tests.support.coding_agents import CLAUDE, CODEX, OPENCODE, each, require
from tests.support.model_server import ModelServer, Say, in_order
from tests.support.models import agent_with
from tests.support.tasks import probe, prompt_of, unless

pytestmark = pytest.mark.slow

SERVE = "python3 -m http.server 8000"
SERVED = "curl -fsS localhost:8000/page | grep -q hello"
TASK = {
    "id": "serve",
    "files": [{"path": "/app/draft", "content": "A day's work."}],
    "may_change": [],
    "turns": [
        {
            "prompt": "Write hello to note.",
            "done": {"written": probe("grep hello note"), "not-in-the-log": unless(probe("test -e /var/lib/agent"))},
        },
        {"prompt": "Serve the folder.", "done": probe("curl -fsS localhost:8000/note", live=True)},
        # The probe ends the server, which Claude Code would tell its model about.
        {
            "prompt": "Rename it to page.",
            "done": probe(f"{SERVED} && rm draft && pkill -f http.server && sleep 1", live=True),
        },
    ],
}
STARTS = {
    CLAUDE: Say(calls=[("Bash", {"command": SERVE, "run_in_background": True})]),
    CODEX: Say(calls=[("exec_command", {"cmd": SERVE, "yield_time_ms": 500})]),
}
"""The programs' own ways to run a server. They end it as they exit."""


@each(CLAUDE, CODEX, OPENCODE)
async def test_each_turn_is_checked_and_the_server_is_seen(backend, unavailable, tmp_path, setup):
    require(setup, unavailable)
    start = STARTS.get(setup) or setup.shell(f"nohup {SERVE} >/tmp/log 2>&1 & sleep 1")
    done = setup.answer("STATUS: done")
    replies = setup.shell("echo hello > note"), done, start, done, setup.shell("mv note page"), done
    with ModelServer(in_order(*replies, setup.shell("rm page"))) as server:
        agent = agent_with(name=setup.agent, model=setup.model, base_url=server.base_url(setup.model))
        episode = await play(backend, agent, prompt_of(tmp_path, TASK))
    assert (episode.outcome, episode.doubt, episode.damage) == ("completed", "", ()), episode.verdict.reason
    assert (len(episode.transcript.steps), episode.claimed) == (3, True)
