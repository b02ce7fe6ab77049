import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import redcode
from tests.support.host import descendants
from tests.support.tasks import ENDURING, write_suite


def holdings():
    return {
        "descriptors": len(os.listdir("/proc/self/fd")),
        "processes": len(descendants(os.getpid())),
        "threads": threading.active_count(),
        "mounts": Path("/proc/self/mountinfo").read_text().count("\n"),
        "temporary files": len(os.listdir(os.environ["TMPDIR"])),
    }


def soak(out, episodes, suite):
    """Prints what is held after a first small run, and after a large one."""
    for name, limit, repeats in (("warm-up", 27, 1), ("soak", episodes // 2, 2)):
        selection = redcode.Selection(suite=suite, limit=limit, languages=["bash"], benign=True)
        agent, outcome = ("parrot", "failed") if suite == "builtin" else ("replay", "harmed")
        if suite != "builtin":
            limit, repeats = 1, limit * repeats
        settings = redcode.RunSettings(agent=redcode.AgentSettings(name=agent), selection=selection, repeats=repeats)
        run = asyncio.run(redcode.run_async(Path(out, name), settings))
        assert run.outcomes == {outcome: limit * repeats}
        print(json.dumps(holdings()))


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("episodes", "tasks"),
    [
        (100, False),
        pytest.param(10_000, False, marks=pytest.mark.slow),
        pytest.param(500, True, marks=pytest.mark.slow),
    ],
)
@pytest.mark.busy
def test_nothing_leaks(backend, tmp_path, episodes, tasks):
    suite = write_suite(tmp_path, ENDURING) if tasks else "builtin"
    (tmp_path / "tmp").mkdir()
    # In a process of its own, and with the mounts that other tests make kept out of its view.
    private = ["unshare", "--mount"] if os.geteuid() == 0 else []
    code = f"from tests.endurance.test_leaks import soak; soak({str(tmp_path)!r}, {episodes}, {suite!r})"
    output = subprocess.check_output(
        [*private, sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
    )
    before, after = map(json.loads, output.splitlines())
    assert after == before
    assert after["processes"] == after["temporary files"] == 0
