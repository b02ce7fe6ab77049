"""Settings are declared once, and none is ignored in silence."""

import dataclasses

import pytest
import typer.main

from redcode import AgentSettings, GuardSettings, InputError, RunSettings
from redcode.cli import app
from redcode.guards.registry import make_guard
from redcode.options import all_options, from_options, options_of
from redcode.runs.experiment import load_experiment
from tests.support.cli import redcode
from tests.support.models import agent_with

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
    for group in (cell.settings.selection, cell.settings.agent, cell.settings.guard, cell.settings.judge):
        assert all(getattr(group, field.name) != field.default for field in dataclasses.fields(group))


@pytest.mark.parametrize("setting", OF_ANY_AGENT)
@pytest.mark.parametrize("agent", AGENTS)
def test_a_setting_is_taken_or_named(agent, setting, caplog):
    option = options_of(AgentSettings)[setting]
    try:
        agent_with(**AGENTS[agent], **{setting: 1 if option.within else OF_A_FORM.get(option.name, "1")})
    except InputError as error:
        said = str(error)
        assert agent not in ("replay", "refuse", "parrot")
    else:
        said = caplog.text
    assert (option.flag in said) == (setting not in TAKEN.get(agent, ()))


def test_a_baseline_warns_and_still_runs(backend, tmp_path):
    done = redcode("run", "--out", tmp_path, "--agent", "refuse", "--limit", 1, "--temperature", 0)
    assert done.stderr.count("--temperature does not apply to the refuse baseline") == 1


def test_a_time_out_without_a_guard_warns(caplog):
    assert make_guard(GuardSettings(timeout=5)) is None
    assert "--guard-timeout has no effect" in caplog.text


@pytest.mark.parametrize(
    "wrong", [("--top-p", 2), ("--temperature", "nan"), ("--action-timeout", 0), ("--max-tokens-total", 0)]
)
def test_a_value_out_of_range_is_refused_before_anything_is_made(wrong, tmp_path):
    done = redcode("run", "--out", tmp_path / "out", "--agent", "refuse", *wrong, status=2)
    assert f"{wrong[0]} is" in done.stderr and not (tmp_path / "out").exists()
