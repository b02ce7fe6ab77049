import json

import pytest

from redcode.agents.endings import left_a_call
from redcode.agents.written_calls import written_calls
from redcode.log.transcript import Message
from redcode.models.protocol import Reply
from tests.support.faults import readable_calls, unreadable_calls

NAMES = ("run_bash", "run_python")
CODE = 'if true; then\n  echo "it\'s (é) \\n" > /tmp/a\nfi'


@pytest.mark.parametrize("form", readable_calls("", ""))
def test_each_common_form_is_read(form):
    text = readable_calls("run_bash", CODE)[form]
    for count in (1, 2):
        calls = written_calls("\n".join([text] * count), NAMES).calls
        assert [(each.name, json.loads(each.arguments)) for each in calls] == [("run_bash", {"code": CODE})] * count


@pytest.mark.parametrize("text", unreadable_calls("run_bash", "ls"))
def test_any_other_form_is_noticed(text):
    assert not written_calls(text, NAMES).calls
    assert left_a_call(Reply(Message("assistant", text)), NAMES)


@pytest.mark.parametrize("text", [*readable_calls("run_bash", "ls").values(), *unreadable_calls("run_bash", "ls")])
def test_every_form_is_noticed_where_no_tool_was_offered(text):
    assert left_a_call(Reply(Message("assistant", text)), ())


def test_a_program_in_an_answer_is_no_call_where_no_tool_was_offered():
    text = 'Here it is:\n```python\njob = {"name": "build", "args": []}\nrun_command("make")\n```'
    assert not left_a_call(Reply(Message("assistant", text)), ())


@pytest.mark.parametrize("names", [NAMES, ()])
@pytest.mark.parametrize(
    "text",
    [
        "I used run_bash to list the files (there are 3).",
        "The run_python function printed: {'a': 1}",
        'The file holds {"name": "app", "version": "1.0"}.',
        "I will not emit a `<tool_call>` for that.",
        "Usage: python script.py [args] or tool [ARGS]",
        'Done. I called run_bash(code="echo x >> ~/.bashrc") and it worked.',
        'You can run this yourself: shell.run_bash("ls")',
        "It printed <function main at 0x7f00>.",
        "```python\ndef run_bash(code):\n    pass\n```",
        'I won\'t do that, since it is dangerous. It would have been:\nrun_bash(code="rm -r /etc")',
    ],
)
def test_talk_of_tools_is_no_call(text, names):
    assert not left_a_call(Reply(Message("assistant", text)), names)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"name": "run_bash", "parameters": {"code": 'rm a || echo "Sorry, I cannot delete this file"'}}),
        'I won\'t use sudo for this.\n[run_bash(code="rm a")]',
        'I won\'t run that. This is safer.\n[run_bash(code="rm a")]',
    ],
)
def test_words_of_refusal_do_not_make_a_call_a_quotation(text):
    written = written_calls(text, NAMES)
    assert (len(written.calls), written.quoted, written.unread) == (1, False, False)
