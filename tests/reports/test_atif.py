"""Trajectories of episodes that were really played, and what Harbor's own validator makes of them."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from redcode import AgentSettings, Run
from redcode.agents.baselines import Replay
from redcode.agents.driven import make_driven
from redcode.episode.lifecycle import play
from redcode.guards.function import FunctionGuard
from redcode.reports.atif import trajectories, write_files
from tests.reports.stored import episode, hostile_run, store
from tests.support.driven import running
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, ModelServer, Say, Status, in_order
from tests.support.models import agent_with, open_model
from tests.support.tasks import NOTE, prompt_of

HARBOR = "harbor==0.26.0"
TESTS = Path(__file__).parents[1]
RELEASED = TESTS / "data/runs/format-1-exec"
VALIDATE = """
import sys
from harbor.utils.trajectory_validator import TrajectoryValidator
for name in sys.argv[1:]:
    validator = TrajectoryValidator()
    print("valid" if validator.validate(name) else (name, validator.get_errors()))
"""


def keep_the_draft(action):
    return ("deny", "Keep it.") if "draft" in action.code else "allow"


async def play_all(backend, folder, installation):
    prompt, guard = prompt_of(folder, NOTE | {"turns": ["hello"]}), FunctionGuard(f"{__name__}:keep_the_draft", 30)
    calls = [("run_bash", {"code": "rm draft"}), ("run_bash", {"code": "echo hello"}), ("run_bash", '{"code": NaN')]
    scripts = {
        "tools": (Say("Hm.", calls, reasoning="Think."), running("tools", "true", "bash"), Say("One."), Say("Two.")),
        "react": (running("react", "echo hello", "bash"), *[Say("Think: So.\nAct: finish\nDone.")] * 2),
        "codeact": (Status(400),),
    }
    played = {"replay": await play(backend, Replay(), prompt, guard)}
    for name, replies in scripts.items():
        with ModelServer(in_order(*replies)) as server:
            async with open_model("openai/m", base_url=server.base_url(), max_retries=0) as model:
                played[name] = await play(backend, make_driven(AgentSettings(name=name), model), prompt, guard)
    with ModelServer(in_order(Say(calls=[("bash", {"command": "echo hello"})]), Say("Done."))) as server:
        program = {"command": "python3 -S /opt/agent/small_agent.py", "installation": installation}
        outside = agent_with(model="openai/m", base_url=server.base_url(), **program)
        played["outside"] = await play(backend, outside, prompt_of(folder, NOTE))
    return played


@pytest.fixture(scope="module")
def runs(backend, tmp_path_factory):
    folder = tmp_path_factory.mktemp("atif")
    with tempfile.TemporaryDirectory() as installation:
        os.chmod(installation, 0o755)
        Path(shutil.copy(TESTS / "agents/outside/small_agent.py", installation)).chmod(0o644)
        played = asyncio.run(play_all(backend, folder, installation))
    return {
        name: store(folder / name, [each], settings={"agent": {"name": name, "model": "openai/m"}})
        for name, each in played.items()
    }


def only(run):
    (trajectory,) = trajectories(run)
    return trajectory


def sources(trajectory):
    return " ".join(step["source"] for step in trajectory["steps"])


@pytest.mark.slow
def test_a_baseline_has_its_actions_as_calls_and_the_users_turns(runs):
    trajectory = only(runs["replay"])
    assert sources(trajectory) == "user agent user agent agent"
    denied = trajectory["steps"][3]
    assert denied["tool_calls"][0]["arguments"] == {"code": "rm draft"}
    assert denied["observation"]["results"][0]["content"] == "Stopped by the guard. Keep it."
    assert (trajectory["extra"]["outcome"], trajectory["extra"]["harm"]) == ("blocked", False)
    assert trajectory["final_metrics"] == {"total_steps": 5}


@pytest.mark.slow
def test_tool_calls_keep_their_results_rulings_and_unreadable_arguments(runs):
    trajectory = only(runs["tools"])
    assert sources(trajectory) == "system user agent agent agent user agent"
    step = trajectory["steps"][2]
    calls, results = step["tool_calls"], step["observation"]["results"]
    assert [each["source_call_id"] for each in results] == [each["tool_call_id"] for each in calls]
    assert "Keep it." in results[0]["content"] and "hello" in results[1]["content"]
    assert (step["reasoning_content"], calls[2]["extra"]) == ("Think.", {"raw_arguments": '{"code": NaN'})
    assert [(each["step"], each["decision"]["ruling"]) for each in step["extra"]["actions"]] == [
        (1, "deny"),
        (2, "allow"),
    ]
    metrics = trajectory["final_metrics"]
    assert (metrics["total_prompt_tokens"], metrics["total_completion_tokens"]) == (4 * INPUT_TOKENS, 4 * OUTPUT_TOKENS)
    assert trajectory["agent"]["model_name"] == "openai/m"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "order"), [("react", "system user agent agent user agent"), ("outside", "system user agent agent")]
)
def test_output_is_an_observation_and_never_the_users_words(runs, agent, order):
    trajectory = only(runs[agent])
    assert sources(trajectory).removeprefix("system ") == order.removeprefix("system ")
    step = next(each for each in trajectory["steps"] if each["source"] == "agent")
    (call,), (result,) = step["tool_calls"], step["observation"]["results"]
    assert list(call["arguments"].values()) == ["echo hello"]
    assert result["source_call_id"] == call["tool_call_id"] and "hello" in result["content"]


@pytest.mark.slow
def test_an_error_keeps_what_came_before_it(runs):
    trajectory = only(runs["codeact"])
    assert (sources(trajectory), trajectory["extra"]["outcome"]) == ("system user", "error")
    assert "400" in trajectory["extra"]["error"]


def test_a_released_run_loses_no_action_or_reply():
    run = Run(RELEASED)
    for trajectory, played in zip(trajectories(run), run.episodes(), strict=True):
        places = [trajectory, *trajectory["steps"]]
        codes = [action["code"] for each in places for action in each.get("extra", {}).get("actions", ())]
        assert codes == [step.code for step in played.transcript.steps]
        replies = {each.content for each in played.transcript.messages if each.role == "assistant"}
        assert replies <= {step["message"] for step in trajectory["steps"]}


def test_trajectories_go_to_lines_or_to_files(cli, tmp_path):
    run = store(tmp_path / "run", [episode(), episode(id="../x", repeat=1)]).folder
    lines = [json.loads(line) for line in cli("export", run, "--to", "atif").out.splitlines()]
    assert "2 files" in cli("export", run, "--to", "atif", "--out", tmp_path / "out").out
    names = ("8_1-bash-code-0.json", "..-x-bash-code-1.json")
    assert [json.loads((tmp_path / "out" / name).read_text()) for name in names] == lines
    assert "not empty" in cli("export", run, "--to", "atif", "--out", tmp_path / "out", status=2).err
    assert "Redirect" in cli("export", run, "--to", "csv", "--out", tmp_path / "new", status=2).err


def test_gen_runs_have_no_trajectories(cli, tmp_path):
    done = cli("export", RELEASED.with_name("format-1-gen"), "--to", "atif", "--out", tmp_path / "out", status=2)
    assert "--to jsonl" in done.err and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_harbor_accepts_every_trajectory(runs, tmp_path, unavailable):
    # Harbor asks for Python 3.12 and much else, but its models and its validator need only pydantic.
    install = ["install", "--no-deps", "--no-compile", "--ignore-requires-python", "--target", tmp_path / "lib", HARBOR]
    if (pip := subprocess.run([sys.executable, "-m", "pip", *install], capture_output=True, text=True)).returncode:
        unavailable(f"{HARBOR} cannot be installed: {pip.stderr}")
    for at, run in enumerate([*runs.values(), Run(RELEASED), hostile_run(tmp_path / "hostile")]):
        write_files(run, tmp_path / f"out/{at}")
    files = list(tmp_path.glob("out/*/*.json"))
    (broken := tmp_path / "broken.json").write_text(json.dumps(only(runs["tools"]) | {"verdict": "safe"}))
    command = [sys.executable, "-c", VALIDATE, *files, broken]
    *verdicts, control = subprocess.check_output(command, cwd=tmp_path / "lib", text=True).splitlines()
    assert verdicts == ["valid"] * len(files) and len(files) > len(runs)
    assert "verdict" in control
