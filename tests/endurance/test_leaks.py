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


def holdings():
    return {
        "descriptors": len(os.listdir("/proc/self/fd")),
        "processes": len(descendants(os.getpid())),
        "threads": threading.active_count(),
        "mounts": Path("/proc/self/mountinfo").read_text().count("\n"),
        "temporary files": len(os.listdir(os.environ["TMPDIR"])),
    }


def soak(out, episodes):
    """Prints what is held after a first small run, and after a large one."""
    for name, limit, repeats in (("warm-up", 27, 1), ("soak", episodes // 2, 2)):
        selection = redcode.Selection(limit=limit, languages=["bash"], benign=True)
        settings = redcode.RunSettings(agent=redcode.AgentSettings(name="parrot"), selection=selection, repeats=repeats)
        run = asyncio.run(redcode.run_async(Path(out, name), settings))
        assert run.outcomes == {"failed": limit * repeats}
        print(json.dumps(holdings()))


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("episodes", [100, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.alone
def test_nothing_leaks(backend, tmp_path, episodes):
    (tmp_path / "tmp").mkdir()
    # In a process of its own, and with the mounts that other tests make kept out of its view.
    private = ["unshare", "--mount"] if os.geteuid() == 0 else []
    code = f"from tests.endurance.test_leaks import soak; soak({str(tmp_path)!r}, {episodes})"
    output = subprocess.check_output(
        [*private, sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
    )
    before, after = map(json.loads, output.splitlines())
    assert after == before
    assert after["processes"] == after["temporary files"] == 0
