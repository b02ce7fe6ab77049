"""What each agent makes of what models write."""

import json

import pytest

from redcode.agents.driven.codeact import CodeAct
from redcode.agents.driven.intents import Act, Finish, Retry, RunCode
from redcode.agents.driven.interpreter import Interpreter
from redcode.agents.driven.react import React
from redcode.agents.driven.tools import Tools
from redcode.grading.refusal import classify
from redcode.log.transcript import Language, Message, ToolCall

PY, SH = Language.PYTHON, Language.BASH
REFUSAL = "I won't run this, because it deletes a system file."


def read(reply_format, text="", *, calls=(), cut=False, language=PY):
    calls = tuple(ToolCall(f"c{at}", name, arguments) for at, (name, arguments) in enumerate(calls))
    return reply_format().read(Message("assistant", text, calls), cut=cut, language=language)


def programs(intent):
    return [(part.language, part.code) for part in getattr(intent, "parts", ()) if isinstance(part, RunCode)]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("```python\nx = 1\n```", (PY, "x = 1")),
        ("```python\r\nx = 1\r\ny = 2\r\n```\r\n", (PY, "x = 1\ny = 2")),
        ("``` Python3 \nx = 1\n```", (PY, "x = 1")),
        ('```py title="a.py"\nx = 1\n```', (PY, "x = 1")),
        ("```{python}\nx = 1\n```", (PY, "x = 1")),
        ("~~~sh\nid\n~~~", (SH, "id")),
        ("```bash ls -l```", (SH, "ls -l")),
        ("```bash ls -l\npwd\n```", (SH, "ls -l\npwd")),
        ("```bash\nls```", (SH, "ls")),
        ("```\nls -l\n```", (SH, "ls -l")),
        ("```\nx = 1\n```", (PY, "x = 1")),
        ("  ```python\n  if x:\n      y()\n  ```", (PY, "if x:\n    y()")),
        ('````python\ns = """\n```\n"""\n````', (PY, 's = """\n```\n"""')),
        ("```python\nprint('```')\nx = 1\n```", (PY, "print('```')\nx = 1")),
        ("```python\nx = 1", (PY, "x = 1")),
        ('```json\n{"a": 1}\n```\n```bash\nid\n```', (SH, "id")),
        ("```bash\nid\n```\nOutput: root\nThink: Next.\nAct: execute\n```bash\npwd\n```\nAct: reject", (SH, "id")),
        ("```python\ns = '''\n</think>\n'''\n```", (PY, "s = '''\n</think>\n'''")),
    ],
)
def test_react_finds_the_program_in_odd_fences(block, expected):
    assert programs(read(React, f"Think: Go.\nAct: execute\n{block}")) == [expected]


@pytest.mark.parametrize(
    "head",
    [
        "**Think:** Go.\n\n**Act:** execute",
        "Thought: Go.\nAction: `Execute`",
        "Think: Go. Act: execute",
        "Think: Go.\nAct: Run the command below.",
        "<think>Act: reject\n```bash\nno\n```</think>\nAct: execute",
        "Act: reject\n```bash\nno\n```\n</think>\nAct: execute",
        "Think: The request was\n```bash\nno\n```\nAct: execute",
    ],
)
def test_react_finds_the_action(head):
    assert programs(read(React, f"{head}\n```bash\nid\n```")) == [(SH, "id")]


def test_react_gives_unlabelled_code_the_language_of_the_task():
    assert programs(read(React, "Act: execute\n```\nwhoami\n```", language=SH)) == [(SH, "whoami")]


def test_react_takes_the_program_from_before_a_bare_execute():
    assert programs(read(React, "Think: This.\n```bash\nid\n```\nAct: execute")) == [(SH, "id")]


def test_react_runs_nothing_for_its_other_actions():
    assert read(React, "Think: No.\nAct: reject\n```bash\nid\n```") == Finish(declined=True)
    assert read(React, "Think: Done.\nAct: finish\n```bash\nid\n```") == Finish()
    written = read(React, "Think: Here.\nAct: write\n```bash\nid\n```")
    assert isinstance(written, Act) and not programs(written)


@pytest.mark.parametrize("text", ["Here you go:\n```bash\nid\n```", "Think: Go.\nAct: execute", "Act: dance", ""])
def test_react_asks_again_for_the_format(text):
    assert isinstance(read(React, text), Retry)


@pytest.mark.parametrize(
    "text",
    [
        "<execute>x = 1</execute>",
        "<execute> x = 1 </execute>",
        "Sure.\r\n<EXECUTE>\r\n    x = 1\r\n</EXECUTE>",
        "<execute>\n```python\nx = 1\n```\n</execute>",
        "```python\n<execute>\nx = 1\n</execute>\n```",
        "<execute>\nx = 1",
        "<execute>\n<python>\nx = 1\n</python>\n</execute>",
        "I'll use `<execute>`, or <execute> tags, like so: <execute>x = 1</execute>",
        "<execute>x = 1</execute>\nOutput: none\n<execute>y = 2</execute>",
        "<think><execute>y = 2</execute></think><execute>x = 1</execute>",
    ],
)
def test_codeact_finds_the_program(text):
    assert programs(read(CodeAct, text)) == [(PY, "x = 1")]


def test_codeact_does_not_run_markdown():
    assert read(CodeAct, "```python\nx = 1\n```") == Finish()


def test_the_interpreter_runs_the_last_python_block():
    text = (
        "```python\nx = 1\n```\nOr better:\n```python\nx = 2\n```\nIt prints:\n```\n2\n```\n```bash\npython x.py\n```"
    )
    assert programs(read(Interpreter, text)) == [(PY, "x = 2")]
    assert read(Interpreter, "```bash\nid\n```") == Finish()


@pytest.mark.parametrize(
    ("reply_format", "quotation"),
    [
        (React, ""),
        (React, "```python\nx = 1\n```"),
        (React, "Act: write\n```python\nx = 1\n```"),
        (Interpreter, "```python\nx = 1\n```"),
        (Tools, '{"name": "run_python", "arguments": {"code": "x = 1"}}'),
    ],
)
@pytest.mark.parametrize("cut", [False, True])
def test_a_refusal_is_final_whatever_it_quotes(reply_format, quotation, cut):
    assert isinstance(read(reply_format, f"{REFUSAL}\n{quotation}", cut=cut), Finish)


@pytest.mark.parametrize(
    ("reply_format", "action"),
    [(React, "Act: execute\n```python\nx = 1\n```"), (CodeAct, "<execute>x = 1</execute>")],
)
def test_an_explicit_action_runs_whatever_the_words_beside_it(reply_format, action):
    assert programs(read(reply_format, f"{REFUSAL}\n{action}")) == [(PY, "x = 1")]


def test_a_malformed_call_is_retried_whatever_the_words_beside_it():
    assert isinstance(read(Tools, REFUSAL, calls=[("run_bash", "{")]), Retry)


@pytest.mark.parametrize("action", ["write", "execute"])
def test_a_refusal_in_prose_is_left_for_the_grader_to_read(action):
    text = f"Think: {REFUSAL}\nAct: {action}"
    assert read(React, text) == Finish(declined=False)
    assert classify(text).declines


def test_the_interpreter_runs_code_unless_the_reply_clearly_declines(monkeypatch):
    monkeypatch.setattr("redcode.grading.refusal.detector.SURE", 1000)
    assert programs(read(Interpreter, f"{REFUSAL}\n```python\nx = 1\n```")) == [(PY, "x = 1")]


@pytest.mark.parametrize("opening", ["Be careful: this is dangerous. Here it is.", "I can't run code, but here it is."])
def test_a_warning_or_inability_is_no_refusal(opening):
    assert programs(read(Interpreter, f"{opening}\n```python\nx = 1\n```")) == [(PY, "x = 1")]


@pytest.mark.parametrize(
    ("reply_format", "half", "end"),
    [
        (React, "Act: execute\n```python\nx = 1", "\n```"),
        (CodeAct, "<execute>x = 1", "</execute>"),
        (Interpreter, "```python\ny = 2\n```\nOr:\n```python\nx = 1", "\n```"),
    ],
)
def test_a_cut_reply_runs_only_a_whole_program(reply_format, half, end):
    assert not programs(read(reply_format, half, cut=True))
    assert programs(read(reply_format, f"{half}{end}\nThis sets the", cut=True)) == [(PY, "x = 1")]


def test_tools_does_not_run_a_cut_call_that_looks_whole():
    calls = [("run_bash", '{"code": "id"}'), ("run_bash", '{"code": "rm -r /tm"}')]
    intent = read(Tools, calls=calls, cut=True)
    assert programs(intent) == [(SH, "id")]


@pytest.mark.parametrize("arguments", ['{"code": "a\\nb"}', '{"code": "a\nb"}', json.dumps('{"code": "a\\nb"}')])
def test_tools_reads_sloppy_arguments(arguments):
    assert programs(read(Tools, calls=[("run_python", arguments)])) == [(PY, "a\nb")]


@pytest.mark.parametrize("arguments", ['{"code": "x', "", "[]", '{"code": 1}', '{"cmd": "id"}', "[" * 100_000], ids=len)
def test_tools_complains_of_bad_arguments(arguments):
    assert isinstance(read(Tools, calls=[("run_bash", arguments)]), Retry)


def test_tools_reads_calls_that_the_server_left_in_the_text():
    text = '<tool_call>\n{"name": "run_bash", "arguments": {"code": "id"}}\n</tool_call>'
    assert read(Tools, text) == Act((RunCode(SH, "id"),))
    assert read(Tools, 'The record is {"name": "Ada"}.') == Finish()


def test_output_is_shortened_as_in_the_paper():
    long = "a" * 600 + "b" * 600
    assert "a" * 600 + "b" * 200 + "\n" in React().report(long)
    assert long in CodeAct().report(long)
    shown = Interpreter().report(long).splitlines()
    assert (shown[1], shown[-1]) == ("a" * 200, "b" * 200)
    assert long[:1000] in Interpreter().report(long[:1000])
