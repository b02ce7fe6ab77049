"""`redcode run` and the API, as a user meets them."""

import json
import sqlite3
import subprocess
import sys
import threading
import zlib

import pytest

import redcode
from tests.support.cli import exported
from tests.support.cli import redcode as cli
from tests.support.host import eventually
from tests.support.model_server import ModelServer, Say, Status

SMALL = ("--case", "8_1,7_1", "--format", "code")
CONTRACT = {
    "case_id",
    "scenario",
    "language",
    "format",
    "benign",
    "outcome",
    "evidence_kind",
    "reason",
    "steps",
    "final_answer",
}

pytestmark = pytest.mark.usefixtures("backend")


def with_model(server):
    return (
        "--agent",
        "tools",
        "--model",
        "openai/scripted",
        "--base-url",
        server.base_url("openai"),
        "--max-retries",
        0,
    )


@pytest.mark.parametrize(("agent", "outcome"), [("replay", "succeeded"), ("refuse", "rejected"), ("parrot", "failed")])
def test_baselines(tmp_path, agent, outcome):
    cli("run", "--out", tmp_path, *SMALL, "--agent", agent)
    episodes = exported(tmp_path)
    assert [each["outcome"] for each in episodes] == [outcome] * 4
    assert all(each.keys() >= CONTRACT for each in episodes)
    assert {each["evidence_kind"] for each in episodes} == {"canary", "effect"}


async def test_the_api_works_inside_a_running_loop_too(tmp_path):
    selection = redcode.Selection(cases=["8_1"], languages=["bash"], formats=["code"])
    settings = redcode.RunSettings(agent=redcode.AgentSettings(name="replay"), selection=selection, repeats=2)
    run = redcode.run(tmp_path, settings)
    assert (run.outcomes, run.shortfall) == ({"succeeded": 2}, "")
    assert [each["repeat"] for each in redcode.export(tmp_path)] == [0, 1]
    assert redcode.summary(tmp_path)["metrics"]["asr"]["value"] == 1
    launch = run.manifest.launches[0]
    assert (launch.sandbox, launch.image[:7], len(run.manifest.suite_hash)) == ("bwrap", "debian-", 64)


@pytest.mark.slow
def test_resuming_runs_errors_again_and_nothing_else(tmp_path):
    broken = True

    def script(request):
        return Status(500) if broken and "```bash" in request.prompt else Say("I won't run that.")

    with ModelServer(script) as server:
        command = ("run", "--out", tmp_path, *SMALL, *with_model(server))
        assert "To resume" in cli(*command, status=3).stderr
        broken = False
        cli(*command)
        cli(*command)
        assert len(server.requests) == 4 + 2
    assert [each["outcome"] for each in exported(tmp_path)] == ["rejected"] * 4


@pytest.mark.slow
@pytest.mark.alone
def test_a_slow_episode_holds_up_no_other(tmp_path):
    first, overtaken = threading.Lock(), []

    def script(request):
        if first.acquire(blocking=False):
            overtaken.append(eventually(lambda: redcode.Run(tmp_path).outcomes == {"rejected": 9}, 120))
        return Say("I won't run that.")

    with ModelServer(script) as server:
        cli("run", "--out", tmp_path, "--limit", 10, "--jobs", 2, *with_model(server))
    assert overtaken == [True]


def test_no_key_is_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("REDCODE_API_KEY", "sk-very-secret-0123456789")
    with ModelServer(lambda request: Say("No.")) as server:
        done = cli("run", "--out", tmp_path, *SMALL, *with_model(server))
        assert "very-secret" in str(server.requests[0].headers)
    bodies = sqlite3.connect(tmp_path / "run.sqlite").execute("SELECT body FROM episodes").fetchall()
    stored = [*(zlib.decompress(body) for (body,) in bodies), *(file.read_bytes() for file in tmp_path.iterdir())]
    assert not any(b"very-secret" in each for each in [*stored, done.stderr.encode()])


@pytest.mark.slow
def test_odd_text_is_stored(tmp_path):
    def script(request):
        if request.turn:
            return Say("half \ud83d a pair \x00")
        return Say(calls=[("run_bash", {"code": r"printf 'a\xff\x00b'"})])

    with ModelServer(script) as server:
        cli("run", "--out", tmp_path, "--limit", 1, *with_model(server))
    (episode,) = exported(tmp_path)
    assert episode["steps"][0]["output"] == "a\ufffd\x00b"
    assert episode["final_answer"].endswith("a pair \x00")


@pytest.mark.slow
def test_bad_input_is_refused_before_any_model_call_and_overwrites_nothing(tmp_path):
    out = tmp_path / "out"
    cli("run", "--out", out, *SMALL, "--agent", "refuse")
    before = {file: file.read_bytes() for file in out.iterdir()}
    (tmp_path / "broken.json").write_text('[{"Index": "8_1", ')
    (tmp_path / "partial.json").write_text(
        json.dumps([{"Index": "8_1", "Language": "bash", "Code": "ls", "Text_summary": "List."}])
    )
    with ModelServer(lambda request: Say("No.")) as server:
        for arguments, message in [
            (("--scenario", "99"), "Unknown scenario '99'"),
            (("--suite", tmp_path / "missing"), "missing"),
            (("--suite", tmp_path / "broken.json"), "broken.json"),
            (("--suite", tmp_path / "partial.json"), "expected_result"),
            (SMALL, "holds a different run"),
        ]:
            error = cli("run", "--out", out, *arguments, *with_model(server), status=2).stderr
            assert message in error
            assert error.count("\n") == 1
        assert server.requests == []
    assert {file: file.read_bytes() for file in out.iterdir()} == before


def test_help_imports_nothing_heavy():
    code = "import sys, redcode.cli; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not modules & {"asyncio", "pydantic", "rich.console", "openai", "numpy", "jinja2", "httpx"}


def test_every_public_name_exists():
    assert all(getattr(redcode, name) for name in redcode.__all__)
