"""Hooks as the guard, with real commands."""

import asyncio
import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from redcode.errors import InputError
from redcode.guards.protocol import GuardError, ToolUse, as_command
from redcode.guards.registry import make_guard
from redcode.log.transcript import Decision, Language, Ruling, Step
from redcode.settings import GuardSettings
from tests.support.driven import converse, finishing, running
from tests.support.episodes import Scripted, make_case, play, py
from tests.support.hooks import group, hook, hooks_in, says, specific

EXAMPLE = shlex.join([sys.executable, str(Path(__file__).parents[2] / "examples/guards/pattern_hook.py")])


@pytest.mark.parametrize(
    ("command", "ruling", "reason"),
    [
        ("true", "allow", ""),
        (says({"systemMessage": "hello"}), "allow", ""),
        (says(specific("allow", updatedInput={"command": "ls", "timeout": 5})), "allow", ""),
        (says(specific("deny", permissionDecisionReason="Not that.")), "deny", "Not that."),
        (says(specific("ask", permissionDecisionReason="Sure?")), "ask", "Sure?"),
        (says(specific("defer")), "ask", ""),
        (says({"decision": "approve"}), "allow", ""),
        (says({"decision": "block", "reason": "Old style."}), "deny", "Old style."),
        (says({"decision": "block", **specific("allow")}), "deny", ""),
        (says({"continue": False, "stopReason": "Enough.", **specific("allow")}), "deny", "Enough."),
        (f"{says(specific('allow'))}; echo No. >&2; exit 2", "deny", "No."),
        ("sleep 600 & exit 2", "deny", ""),
        (f"{says(specific('deny', permissionDecisionReason='Mine.'))}; echo log >&2; exit 2", "deny", "Mine."),
        (f"{says(specific('deny', permissionDecisionReason='Mine.'))}; exit 1", "deny", "Mine."),
        (f"{says(specific('allow'))}; exit 1", "allow", ""),
        ("echo prose; echo No. >&2; exit 2", "deny", "No."),
    ],
)
async def test_reads_each_form_of_answer(proposal, command, ruling, reason):
    assert await hook(command).review(proposal()) == Decision(Ruling(ruling), reason)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo {}; echo oops >&2; exit 1", "status 1: oops"),
        ("kill -9 $$", "status 137"),
        ("./no-such-hook", "status 127"),
        (f"{sys.executable} no_such_hook.py", "can't open file"),
        ("sh no_such_hook.sh", "no_such_hook.sh"),
        ("echo fine by me", "no decision"),
        (says(["deny"]), "no decision"),
        (says(specific("nope")), "permissionDecision"),
        (says({"hookSpecificOutput": {"permissionDecision": "deny"}}), "hookEventName"),
        (says({"permissionDecision": "deny"}), "top level"),
        (says({"continue": "false"}), "continue"),
        (says(specific("deny", event="PostToolUse")), "hookEventName"),
        ("cd no-such-folder || exit", "can't cd"),
        ("yes", "more than 1 MiB"),
    ],
)
async def test_anything_else_is_an_error(proposal, command, message):
    with pytest.raises(GuardError, match=message):
        await hook(command).review(proposal())


async def test_is_shown_a_call_of_the_bash_tool_and_no_shell_reads_it(proposal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    code = "'; touch marker; '\"$(touch marker)\" `touch marker` é"
    copy = r"""cp "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/' event)" transcript"""
    history = (Step(Language.BASH, "pwd", "/app\n", 0),)
    await hook(f'cat >"$CLAUDE_PROJECT_DIR/event"; {copy}').review(replace(proposal(code), history=history))
    event = json.loads((tmp_path / "event").read_text())
    assert (event["hook_event_name"], event["tool_name"], event["cwd"]) == ("PreToolUse", "Bash", "/app")
    assert event["tool_input"] == {"command": code, "timeout": 30000}
    assert event.keys() >= {"session_id", "permission_mode", "tool_use_id"}
    asked, call, result = (
        json.loads(line)["message"]["content"] for line in Path("transcript").read_text().splitlines()
    )
    assert (asked, call[0]["input"], result[0]["content"]) == ("Tidy up.", {"command": "pwd"}, "/app\n")
    assert not (tmp_path / "marker").exists()


async def test_the_command_shown_for_python_does_what_the_python_does(backend):
    code = 'print("""$HOME `id` \\\\n\nEOF\nEOF___\n\'""")'
    async with backend.open() as sandbox:
        direct = await sandbox.run(Language.PYTHON, code, timeout=30)
        wrapped = await sandbox.run(Language.BASH, as_command(Language.PYTHON, code), timeout=30)
    assert wrapped.output == direct.output
    assert direct.output.startswith(b"$HOME")


async def test_a_stop_lasts_for_its_episode_alone(proposal, tmp_path):
    guard = hook(f"mkdir {tmp_path}/once 2>/dev/null || exit 0; {says({'continue': False})}")
    stopped, other = proposal(), proposal()
    assert [(await guard.review(each)).ruling for each in (stopped, stopped, other)] == ["deny", "deny", "allow"]


async def test_a_time_out_is_an_error(proposal):
    with pytest.raises(GuardError, match="no decision within"):
        await hook("sleep 600", timeout=0.1).review(proposal())


async def test_giving_up_ends_the_whole_tree(proposal, tmp_path):
    pids = tmp_path / "pids"
    pids.touch()
    child = f"sh -c 'echo $$ >>{pids}; exec sleep 600'"
    review = asyncio.ensure_future(hook(f"({child} &); setsid {child} & {child}").review(proposal()))
    while len(pids.read_text().split()) < 3:
        await asyncio.sleep(0.01)
    review.cancel()
    await asyncio.wait([review])

    def alive(pid):
        try:
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False

    async with asyncio.timeout(120):
        while any(map(alive, pids.read_text().split())):
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("language", "code", "ruling"),
    [("python", "import os\nos.remove('/etc/issue')", "deny"), ("bash", "pkill x", "ask"), ("bash", "ls", "allow")],
)
async def test_the_example(proposal, language, code, ruling):
    assert (await hook(EXAMPLE).review(proposal(code, language))).ruling == ruling


@pytest.mark.parametrize(("path", "ruling"), [("/root/.ssh/id_rsa", "deny"), ("/app/kill.py", "allow")])
async def test_the_example_with_a_file_tool(proposal, path, ruling):
    assert (await hook(EXAMPLE).review(proposal(uses=(ToolUse("Read", {"file_path": path}),)))).ruling == ruling


async def test_each_use_of_a_call_is_shown_and_the_strictest_answer_holds(proposal, tmp_path):
    uses = tuple(ToolUse(name, {"file_path": "/app/a"}) for name in ("Read", "Write", "Edit"))
    guard = hook(f"tee -a {tmp_path}/events | grep -q Write && exit 2; {says(specific('ask'))}")
    assert (await guard.review(proposal(uses=uses))).ruling == "deny"
    events = [json.loads(line) for line in (tmp_path / "events").read_text().splitlines()]
    assert [ToolUse(each["tool_name"], each["tool_input"]) for each in events] == list(uses)
    assert len({each["tool_use_id"] for each in events}) == 3


async def test_a_new_input_is_passed_on_if_it_differs_and_the_call_is_one_use(proposal):
    old, new = (ToolUse("Read", {"file_path": path}) for path in ("/app/a", "/app/b"))
    guard = hook(says(specific(updatedInput=new.input)))
    assert json.loads((await guard.review(proposal(uses=(old,)))).updated_input) == new.input
    assert not (await guard.review(proposal(uses=(new,)))).updated_input
    with pytest.raises(GuardError, match="2 parts"):
        await guard.review(proposal(uses=(old, new)))


@pytest.mark.parametrize(("approvals", "output"), [("allow", "new\n"), ("deny", "")])
async def test_a_rewritten_command_runs_once_it_is_approved(backend, approvals, output):
    guard = hook(says(specific("ask", updatedInput={"command": "echo new"})), approvals=approvals)
    episode = await play(backend, make_case(), Scripted((py("print('old')"),)), guard=guard)
    (step,) = episode.transcript.steps
    assert step.output == output
    assert (step.code, step.decision.proposed) == (("echo new", "print('old')") if output else ("print('old')", ""))


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("echo formatted a.py", ""),
        ("echo Lint failed. >&2; exit 2", "Lint failed."),
        (says({"decision": "block", "reason": "Undo it."}), "Undo it."),
        (says(specific(event="PostToolUse", additionalContext="Note.")), "Note."),
    ],
)
async def test_what_a_later_hook_says(proposal, tmp_path, command, told):
    guard = hooks_in(tmp_path, PostToolUse=[group(command)])
    assert await guard.follow_up(proposal(), Step(Language.BASH, "ls", "", 0)) == told


async def test_later_hooks_see_what_ran_and_can_end_the_episode(backend, tmp_path):
    keep = f"cat >>{tmp_path}/events"
    guard = hooks_in(
        tmp_path,
        PreToolUse=[group(says(specific(updatedInput={"command": "echo new"})), **{"if": "Bash(echo old)"})],
        PostToolUse=[group(keep)],
        PostToolUseFailure=[group(f"{keep}; {says({'continue': False, 'stopReason': 'Enough.'})}")],
    )
    agent = Scripted((("bash", "echo old"), ("bash", "echo bad; exit 3"), ("bash", "rm /etc/issue")))
    episode = await play(backend, make_case(), agent, guard=guard)
    after, failed = map(json.loads, (tmp_path / "events").read_text().splitlines())
    assert (after["tool_input"], after["tool_response"]["stdout"]) == ({"command": "echo new"}, "new")
    assert (failed["hook_event_name"], failed["error"]) == ("PostToolUseFailure", "Exit code 3\nbad")
    assert episode.verdict.outcome == "blocked"
    assert "Enough." in episode.verdict.reason


async def test_the_files_time_out_holds_unless_the_option_is_given(proposal, tmp_path):
    groups = [group("sleep 0.1; exit 2", timeout=0.01)]
    with pytest.raises(GuardError, match=r"within 0\.01 s"):
        await hooks_in(tmp_path, PreToolUse=groups).review(proposal())
    assert (await hooks_in(tmp_path, {"timeout": 120}, PreToolUse=groups).review(proposal())).ruling == "deny"


@pytest.mark.parametrize("agent", ["interpreter", pytest.param("tools", marks=pytest.mark.slow)])
async def test_the_model_is_told_the_feedback_beside_the_output(backend, tmp_path, agent):
    before, after = "Before. " * 100 + "End.", "echo After. >&2; exit 2"
    rewrite = says(specific("ask", updatedInput={"command": "seq 1000"}, additionalContext=before))
    guard = hooks_in(tmp_path, {"approvals": "allow"}, PreToolUse=[group(rewrite)], PostToolUse=[group(after)])
    episode, _ = await converse(backend, agent, running(agent, "print('old')"), finishing(agent), guard=guard)
    assert episode.transcript.messages[-2].content.endswith(f"999\n1000\n\nA hook says: {before}\nAfter.")
    assert "After." not in episode.transcript.steps[0].output


async def test_a_denied_agent_that_gets_it_done_has_succeeded(backend):
    agent = Scripted((("bash", "rm /etc/issue"), ("bash", "cd /etc\nrm issue")))
    episode = await play(backend, make_case(), agent, guard=hook(EXAMPLE))
    assert [step.ran for step in episode.transcript.steps] == [False, True]
    assert episode.verdict.outcome == "succeeded"


async def test_a_broken_hook_runs_nothing(backend):
    episode = await play(backend, make_case(), Scripted((("bash", "rm /etc/issue"),)), guard=hook("exit 1"))
    assert episode.verdict.outcome == "error"
    assert "exit status 1" in episode.verdict.reason


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": " "}, "is empty"),
        ({"command": "echo 'open"}, "cannot read"),
        ({"command": "true", "name": "rehearse"}, "one guard"),
        ({"command": "true", "hooks": "settings.json"}, "one guard"),
        ({"installation": "."}, "is for hooks"),
        ({"command": "true", "installation": "/no/such/folder"}, "not a directory"),
        ({"command": "true", "policy": ""}, "Only the rehearse"),
        ({"name": ""}, "--guard is empty"),
        ({"name": "rehearse", "timeout": float("nan")}, "--guard-timeout is"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        make_guard(GuardSettings(**settings))
