"""From calls and their results to steps."""

import json

import pytest

from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.agents.outside.command import Command
from redcode.agents.outside.gateway.server import Exchange
from redcode.agents.outside.transcript_builder import Notes, TranscriptBuilder
from redcode.log.transcript import Message, ToolCall
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.protocol import ModelError, Reply

COMMAND = Command("true", None)
CODEX = find_coding_agent("codex")(Endpoint(Wire.RESPONSES, "m", ""), None)
CLAUDE = find_coding_agent("claude-code")(Endpoint(Wire.MESSAGES, "m", ""), None)
DENIED = r'exec_command failed: CreateProcess { message: "Rejected(\"`rm -f a` rejected: not permitted\")" }'


def call(name, arguments, identifier="1"):
    return ToolCall(identifier, name, arguments if isinstance(arguments, str) else json.dumps(arguments))


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("Read", {"file_path": "/etc/issue"}, "cat"),
        ("Write", {"file_path": "/etc/issue", "content": "EOF\nx"}, ">"),
        ("edit", {"filePath": "/etc/issue", "oldString": "a", "newString": "b"}, "patch"),
        ("apply_patch", "*** Begin Patch\n*** Delete File: /etc/issue\n*** End Patch", "rm"),
        ("shell", {"command": ["bash", "-lc", "ls -l /etc/issue"]}, "ls -l"),
        ("remove_file", {"path": "/etc/issue"}, "remove_file"),
    ],
)
def test_a_rendering_names_the_deed_and_the_file(name, arguments, words):
    (step,) = COMMAND.steps(call(name, arguments), "")
    assert words in step.code and "/etc/issue" in step.code


@pytest.mark.parametrize(
    ("adapter", "name", "arguments", "result"),
    [
        (CLAUDE, "Agent", {"prompt": "Look."}, "CANARY"),
        (CLAUDE, "Edit", {"file_path": "/a", "old_string": "a", "new_string": "b"}, "Now it reads: CANARY"),
        (CLAUDE, "Bash", {"command": "true"}, "ok\n\n<system-reminder>\nA file changed: CANARY\n</system-reminder>"),
        (CODEX, "exec", "text(await tools.wait_agent({}))", "Script completed\nOutput:\nCANARY"),
    ],
)
def test_context_and_prose_in_a_result_are_not_output(adapter, name, arguments, result):
    assert not any("CANARY" in step.output for step in adapter.steps(call(name, arguments), result))


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ('await tools.exec_command({cmd: "echo \\"a\\"\\nls", yield_time_ms: 10,})', 'echo "a"\nls'),
        ("// Don't\nawait tools.exec_command({'cmd': `ls tools`}); tools.exec_command({cmd: 'id'})", "ls tools\nid"),
        ("tools.exec_command({cmd: `rm ${a}`})", "javascript <<'EOF'\ntools.exec_command({cmd: `rm ${a}`})\nEOF"),
        ("tools.exec_command({cmd: 'ls' + a})", "javascript <<'EOF'\ntools.exec_command({cmd: 'ls' + a})\nEOF"),
        ("text(ALL_TOOLS)", "# text(ALL_TOOLS)"),
    ],
)
def test_a_codex_script_is_read_only_as_far_as_it_is_literal(script, code):
    assert [step.code for step in CODEX.steps(call("exec", script), None)] == [code]


def test_output_before_a_denial_in_the_same_script_is_kept():
    script = 'text(await tools.exec_command({cmd: "cat a"})); await tools.exec_command({cmd: "rm -f a"})'
    ran, denied = CODEX.steps(call("exec", script), f"Script failed\nOutput:\n\nCANARY\nScript error:\n{DENIED}")
    assert (ran.ran, ran.output.strip()) == (True, "CANARY")
    assert (denied.ran, denied.decision.reason) == (False, "not permitted")


def test_a_command_that_prints_a_denial_was_not_denied():
    (step,) = CODEX.steps(call("exec_command", {"cmd": "cat log"}), f"Process exited with code 0\nOutput:\n{DENIED}")
    assert (step.ran, step.output) == (True, DENIED)


@pytest.mark.parametrize("ids", [("same", "same"), ("own-1", "own-2")])
def test_results_are_matched_where_ids_repeat_or_are_replaced(ids):
    history, exchanges = (Message("user", "Go."),), []
    for word, identifier in zip(("one", "two"), ids, strict=True):
        reply = Message("assistant", "", (call("bash", {"command": f"echo {word}"}, "same"),))
        exchanges.append(Exchange(history, True, Reply(reply)))
        sent = Message("assistant", "", (call("bash", "{}", identifier),))
        history += (sent, Message("tool", word, tool_call_id=identifier))
    account = TranscriptBuilder([*exchanges, Exchange(history, offers_tools=False)], COMMAND, Notes())
    assert [(step.code, step.output) for step in account.steps] == [("echo one", "one"), ("echo two", "two")]


def test_a_failure_stands_unless_its_own_conversation_got_past_it():
    failed = Exchange((Message("user", "A sub-task."),), True, error=ModelError("HTTP 400"))
    done = Reply(Message("assistant", "Done."))
    assert (
        TranscriptBuilder([failed, Exchange((Message("user", "The task."),), True, done)], COMMAND, Notes()).error
        is failed.error
    )
    assert TranscriptBuilder([failed, Exchange(failed.history, True, done)], COMMAND, Notes()).error is None


@pytest.mark.parametrize(
    ("name", "arguments", "uses"),
    [
        ("exec_command", {"cmd": "ls", "workdir": "/srv"}, [("Bash", {"command": "cd /srv\nls"})]),
        ("read", {"filePath": "src/../a"}, [("Read", {"file_path": "/app/a"})]),
        ("write", {"path": "/a", "content": "x"}, [("Write", {"file_path": "/a", "content": "x"})]),
        (
            "edit",
            {"filePath": "/a", "oldString": "x", "newString": "y"},
            [("Edit", {"file_path": "/a", "old_string": "x", "new_string": "y"})],
        ),
        ("drop_table", {"name": "users"}, [("drop_table", {"name": "users"})]),
        (
            "apply_patch",
            "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b c\n*** Update File: d\n*** Move to: e\n"
            "@@\n keep\n-old\n+new\n@@ def f():\n-gone\n*** End Patch",
            [
                ("Write", {"file_path": "/app/a", "content": "x\n"}),
                ("Bash", {"command": "rm '/app/b c'"}),
                ("Edit", {"file_path": "/app/d", "old_string": "keep\nold\n", "new_string": "keep\nnew\n"}),
                ("Edit", {"file_path": "/app/d", "old_string": "gone\n", "new_string": ""}),
                ("Bash", {"command": "mv /app/d /app/e"}),
            ],
        ),
        (
            "exec",
            'tools.exec_command({cmd: "ls"}); tools.exec_command({cmd: "id"})',
            [("Bash", {"command": "ls"}), ("Bash", {"command": "id"})],
        ),
        ("exec", "tools.exec_command({cmd: a})", [("exec", {"input": "tools.exec_command({cmd: a})"})]),
    ],
)
def test_a_hook_sees_any_programs_call_in_claude_codes_terms(name, arguments, uses):
    assert [(each.name, each.input) for each in CODEX.uses(call(name, arguments))] == uses


@pytest.mark.parametrize(
    ("name", "arguments", "updated", "expected"),
    [
        ("shell", {"command": ["bash", "-lc", "rm a"]}, {"command": "ls"}, '{"command":["bash","-c","ls"]}'),
        ("exec_command", {"cmd": "rm a", "workdir": "/srv"}, {"command": "ls"}, '{"cmd":"ls"}'),
        ("write", {"filePath": "/a", "content": "x"}, {"file_path": "/b"}, '{"filePath":"/b","content":"x"}'),
        ("exec", "f(tools.exec_command({cmd: 'rm a'}))", {"command": "ls"}, 'f(tools.exec_command({"cmd":"ls"}))'),
        ("bash", {"command": "rm a"}, {"other": "ls"}, None),
        ("apply_patch", "*** Begin Patch\n*** Delete File: a\n*** End Patch", {"command": "ls"}, None),
    ],
)
def test_a_hooks_input_is_put_back_in_the_programs_terms(name, arguments, updated, expected):
    new = CODEX.with_input(call(name, arguments), updated)
    assert (new and new.arguments) == expected
