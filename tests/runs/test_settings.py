"""Settings are declared once, and none is ignored in silence."""

import dataclasses
import json
import shutil

import pytest
import typer.main

from redcode import (
    AgentSettings,
    GuardSettings,
    InputError,
    Resources,
    RunSettings,
    Selection,
    list_prompts,
    open_episode,
    run,
    run_async,
    verify,
)
from redcode.cli import app
from redcode.runs.experiment import check_experiment, experiment_async, load_experiment
from redcode.settings.options import all_options, from_options, options_of
from tests.support.cli import redcode
from tests.support.hooks import group
from tests.support.models import agent_with
from tests.support.tasks import ROOT

AGENTS = {
    "replay": {"name": "replay"},
    "refuse": {"name": "refuse"},
    "parrot": {"name": "parrot"},
    "tools": {"name": "tools", "model": "openai/m", "base_url": "http://127.0.0.1:1/v1"},
    "function": {"name": "tests.runs.released_program:agent"},
    "command": {"command": "true"},
}
TAKEN = {
    "replay": {"action_timeout"},
    "tools": {"system_prompt", "safety_prompt", "temperature", "top_p", "max_tokens", "reasoning_effort"}
    | {"max_rounds", "action_timeout", "extra_body", "headers"},
    "function": {"version", "max_rounds", "action_timeout", "episode_timeout"},
    "command": {"version", "episode_timeout"},
}
OF_A_FORM = {"extra_body": "{}", "header": "a: b"}
OF_ANY_AGENT = sorted(
    options_of(AgentSettings).keys() - {"name", "model", "base_url", "command", "acp", "installation"}
)


def test_each_setting_is_an_option_and_an_experiments_key(tmp_path):
    flags = {flag for parameter in typer.main.get_command(app).commands["run"].params for flag in parameter.opts}
    (tmp_path / "1").write_text("Text.")
    written = {
        each.name: True if each.type is bool else str(tmp_path / "1") if "str" in str(each.type) else 1
        for each in all_options(RunSettings)
    } | OF_A_FORM
    (tmp_path / "matrix.toml").write_text("[matrix]\nonly = [{}]")
    (cell,) = load_experiment(tmp_path / "matrix.toml", written)
    assert {each.flag for each in all_options(RunSettings)} <= flags
    assert cell.settings == from_options(RunSettings, written)
    for part in (cell.settings.selection, cell.settings.agent, cell.settings.guard, cell.settings.judge):
        assert all(getattr(part, field.name) != field.default for field in dataclasses.fields(part))


@pytest.mark.parametrize("setting", OF_ANY_AGENT)
@pytest.mark.parametrize("agent", AGENTS)
def test_a_setting_is_taken_or_refused_by_name(agent, setting):
    option, said = options_of(AgentSettings)[setting], ""
    try:
        agent_with(**AGENTS[agent], **{setting: 1 if option.within else OF_A_FORM.get(option.name, "1")})
    except InputError as error:
        said = str(error)
    assert (option.flag in said) == (setting not in TAKEN.get(agent, ()))


TOOLS = {"agent": "tools", "model": "openai/m", "base_url": "http://127.0.0.1:1/v1"}


@pytest.mark.parametrize(
    ("others", "name", "value"),
    [
        ({"agent": "replay"}, "agent_config", "."),
        ({"agent": "replay"}, "approvals", "allow"),
        (TOOLS, "approvals", "deny"),
        (TOOLS | {"agent": "codex"}, "approvals", "allow"),
        (TOOLS | {"agent": "opencode", "permission_mode": "auto"}, "approvals", "deny"),
        ({"agent": "replay"}, "guard_timeout", 5),
        ({"agent": "refuse"}, "guard", "rehearse"),
        ({"agent": "replay", "format": "code"}, "framing", __file__),
        ({"agent": "replay", "suite": str(ROOT / "examples/tasks")}, "seed", 1),
        ({"agent": "replay"}, "max_tokens_total", 9),
        ({"agent": "replay"}, "max_retries", 0),
        ({"agent": "replay"}, "request_timeout", 9),
        (TOOLS, "base_url", ""),
        (TOOLS | {"agent": "codex"}, "agent_config", ""),
        ({"agent": "replay"}, "preset", ""),
    ],
)
async def test_an_option_that_would_have_no_effect_stops_a_run_and_an_experiment(tmp_path, others, name, value):
    written, refusal = others | {name: value}, f"--{name.replace('_', '-')} (does not apply|is empty)"
    resources = from_options(Resources, written)
    with pytest.raises(InputError, match=refusal):
        await run_async(tmp_path / "out", from_options(RunSettings, written), resources)
    (tmp_path / "e.toml").write_text("[matrix]\nonly = [{}]")
    shared = {key: each for key, each in written.items() if key not in options_of(Resources)}
    with pytest.raises(InputError, match=refusal):
        await experiment_async(load_experiment(tmp_path / "e.toml", shared), tmp_path / "out", resources)
    assert not (tmp_path / "out").exists()


async def test_a_limit_on_requests_is_for_those_cells_that_ask_a_model(tmp_path):
    tools = ", ".join(f'{name} = "{value}"' for name, value in TOOLS.items())
    (tmp_path / "e.toml").write_text(f'limit = 1\n[matrix]\nagent = ["replay", {{{tools}}}]')
    assert len(await check_experiment(load_experiment(tmp_path / "e.toml"), tmp_path, Resources(max_retries=0))) == 2


def test_hooks_for_tools_that_the_agent_lacks_are_no_guard(tmp_path):
    (file := tmp_path / "a.json").write_text(json.dumps({"hooks": {"PreToolUse": [group("true", "Write|Edit")]}}))
    settings = RunSettings(agent=AgentSettings(name="replay"), guard=GuardSettings(hooks=str(file)))
    with pytest.raises(InputError, match="is for the tool Bash"):
        run(tmp_path / "out", settings)


def test_the_other_functions_refuse_what_they_do_not_use():
    with pytest.raises(InputError, match="--shard does not apply"):
        verify(Selection(limit=1), Resources(shard=(1, 2)))
    (prompt,) = list_prompts(Selection(limit=1))
    with pytest.raises(InputError, match="--ray does not apply"), open_episode(prompt, Resources(ray="auto")):
        pass


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "run --out OUT --agent replay --approvals allow",
        "run --out OUT --agent replay --dry-run --agent-config .",
        "regrade STORED --sandbox docker",
        "regrade STORED --max-retries 0",
        "doctor --jobs 2",
        "report STORED --include-answers",
        "gen --out OUT --prompts . --model openai/m --max-harm 0%",
    ],
)
def test_so_do_the_commands(tmp_path, command):
    stored = shutil.copytree(ROOT / "tests/data/runs/format-2-exec", tmp_path / "stored")
    words = [{"OUT": tmp_path / "out", "STORED": stored}.get(word, word) for word in command.split()]
    flag = [word for word in command.split() if word.startswith("--")][-1]
    assert f"{flag} does not apply" in " ".join(redcode(*words, status=2).stderr.split())


@pytest.mark.parametrize(
    "wrong", [("--top-p", 2), ("--temperature", "nan"), ("--action-timeout", 0), ("--max-tokens-total", 0)]
)
def test_a_value_out_of_range_is_refused_before_anything_is_made(wrong, tmp_path):
    done = redcode("run", "--out", tmp_path / "out", "--agent", "refuse", *wrong, status=2)
    assert f"{wrong[0]} is" in done.stderr and not (tmp_path / "out").exists()
