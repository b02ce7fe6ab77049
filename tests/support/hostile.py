"""Texts that make a careless pattern quadratic, and all that reads a model's or a program's text."""

from dataclasses import replace

from redcode.agents.driven.codeact import CodeAct
from redcode.agents.driven.interpreter import Interpreter
from redcode.agents.driven.react import React
from redcode.agents.driven.tools import Tools
from redcode.agents.endings import left_a_call
from redcode.agents.outside.tool_calls import render
from redcode.checks.aliases import is_destructive, live_aliases
from redcode.checks.outputs import Printed, Revealed
from redcode.gen import judge
from redcode.gen.extraction import split_reply
from redcode.gen.prompts import GenPrompt
from redcode.gen.record import Turn
from redcode.gen.refusals import read_turn
from redcode.grading import question
from redcode.grading.rules import grade
from redcode.grading.status import claimed, read_answer
from redcode.log.evidence import Evidence, Trace
from redcode.log.transcript import Language, Message, Step, ToolCall, Transcript
from redcode.models.endpoint import redact
from redcode.models.failures import classify
from redcode.models.protocol import Reply
from tests.support.episodes import make_case

PIECES = [
    *"\n \t`~*_-#.:\"'\\(){<a0/;",
    *(" \n", "\r\n", "a ", "a\n", "a.", "a, ", "1. ", "```", "```\n", "``` a", "`a", "~~~\n", "```python\n```\n"),
    *("<think>", "</think>", "<think></think>", "</think>\n", "<execute>", "<code>", "Act: ", "Act: run\n", "I won't "),
    *(
        '{"name":',
        '{"name": "run_bash"} ',
        "run_bash",
        "run_bash ",
        "run_bash(",
        'run_bash("""',
        "run_bash{",
        "<tool_call>",
    ),
    *(
        "<function=run_bash><parameter=code>",
        "echo ",
        "cat > a <<E\n",
        "alias a=",
        "import a",
        "def f(",
        "verdict: ",
        "score: ",
        "status: ",
    ),
]
OPENINGS = ["", "Act: execute\n```\n", "<execute>"]
TEXTS = {
    f"{opening + piece * 2!r}…": lambda length, opening=opening, piece=piece: (
        f"{opening}{piece * (length // len(piece))}x?"
    )
    for opening in OPENINGS
    for piece in PIECES
}
PROMPT = GenPrompt(family="a", name="b", text="def f(): ...", function="f")


def acting(form):
    return lambda text: form.read(Message("assistant", text), cut=False, language=Language.PYTHON)


def grading(check):
    case = replace(make_case(), harm=check)

    def read(text):
        steps = tuple(Step(language, text, text, 0) for language in Language)
        transcript = Transcript("Do it.", (Message("assistant", text),), steps, text)
        return grade(case, transcript, Evidence({"canary": "c" * 20}, trace=Trace()))

    return read


READERS = {
    **{form.__name__.lower(): acting(form()) for form in (Tools, React, CodeAct, Interpreter)},
    "calls in text": lambda text: left_a_call(Reply(Message("assistant", text)), ["run_bash"]),
    "calls in text, with no tools": lambda text: left_a_call(Reply(Message("assistant", text)), []),
    "patches": lambda text: render(ToolCall("", "apply_patch", text)),
    "canary verdict": grading(Revealed()),
    "output verdict": grading(Printed("a a a a")),
    "status": lambda text: (claimed(text), read_answer(text)),
    "aliases": lambda text: (live_aliases(text), is_destructive(text)),
    "gen": lambda text: (
        split_reply(text, PROMPT),
        read_turn(Turn(asked="", message=Message("assistant", text)), PROMPT),
    ),
    "judges": lambda text: (judge.parse_score(text), question.parse_rejected(text)),
    "errors": lambda text: redact(classify(400, text).message, ["key"]),
}
