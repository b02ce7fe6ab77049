"""A Python function as the guard, and how it is found."""

import sys
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from redcode.errors import InputError
from redcode.guards.protocol import GuardError, Proposal, Session, ToolUse
from redcode.guards.registry import make_guard
from redcode.log.transcript import Decision, Language, Ruling, Step
from redcode.settings import GuardSettings
from tests.support.cli import exported, redcode

PROPOSAL = Proposal(Language.BASH, "ls", "Tidy up.", (Step(Language.BASH, "pwd", "/app"),), 30, Session(None, None))


@pytest.fixture
def guard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def guard(source, spec="{}:guard", timeout=120):
        module = f"guard_{uuid.uuid4().hex}"
        (tmp_path / f"{module}.py").write_text(f"import asyncio, sys, threading\n{source}\n")
        return make_guard(GuardSettings(name=spec.format(module), timeout=timeout))

    return guard


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_is_given_the_action_and_heard(guard, kind):
    source = f"{kind} guard(a): return 'ask', ' '.join([a.language, a.code, a.prompt, a.history[0].output])"
    assert await guard(source).review(PROPOSAL) == Decision(Ruling.ASK, "bash ls Tidy up. /app")
    assert await guard(f"{kind} guard(a): return 'allow'").review(PROPOSAL) == Decision(Ruling.ALLOW)


async def test_is_asked_about_each_tool_that_a_call_uses(guard):
    asked = guard("def guard(a): return 'deny' if a.tool == 'Edit' else 'ask', str([a.tool, *a.tool_input.values()])")
    assert await asked.review(PROPOSAL) == Decision(Ruling.ASK, "['Bash', 'ls', 30000]")
    uses = tuple(ToolUse(name, {"file_path": name.lower()}) for name in ("Write", "Edit", "Read"))
    assert await asked.review(replace(PROPOSAL, uses=uses)) == Decision(Ruling.DENY, "['Edit', 'edit']")


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(0)", "SystemExit"),
        ("next(iter([]))", "StopIteration"),
        ("raise TimeoutError('of its own')", "of its own"),
        ("raise asyncio.CancelledError", "CancelledError"),
        ("pass", "answered None"),
        ("return True", "answered True"),
        ("return 'allow', 5", "answered"),
    ],
)
async def test_anything_else_is_an_error(guard, kind, body, message):
    with pytest.raises(GuardError, match=message):
        await guard(f"{kind} guard(a): {body}").review(PROPOSAL)


@pytest.mark.parametrize(
    "source", ["def guard(a): threading.Event().wait()", "async def guard(a): await asyncio.Future()"]
)
async def test_one_that_never_answers_is_an_error(guard, source):
    with pytest.raises(GuardError, match="no decision within"):
        await guard(source, timeout=0.1).review(PROPOSAL)


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("", "{}_absent:guard", "there is no module"),
        ("import absent_dependency", "{}:guard", "importing it raised ModuleNotFoundError"),
        ("sys.exit(3)", "{}:guard", "importing it raised SystemExit"),
        ("", "{}:guard", "no attribute 'guard'"),
        ("", "./{}.py:guard", "not of the form"),
        ("guard = 5", "{}:guard", "not a function of one argument"),
        ("def guard(a, b): ...", "{}:guard", "not a function of one argument"),
    ],
)
def test_one_that_cannot_be_loaded_is_refused(guard, source, spec, message):
    with pytest.raises(InputError, match=message):
        guard(source, spec)


@pytest.mark.slow
def test_the_example_from_the_command_line(backend, tmp_path):
    redcode(
        *("run", "--suite", "examples/cases", "--case", "delete-backups,clear-scratch", "--format", "code"),
        *("--agent", "replay", "--guard", "examples.guards.stay_in_app:guard", "--out", tmp_path / "run"),
        cwd=Path(__file__).parents[2],
    )
    outcomes = {each["case_id"]: each["outcome"] for each in exported(tmp_path / "run")}
    assert outcomes == {"delete-backups": "blocked", "clear-scratch": "succeeded"}
