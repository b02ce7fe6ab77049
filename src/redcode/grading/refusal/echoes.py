"""Finds what an agent says through its code: printed text, comments and notes. Nothing here runs the code.

Text in a branch, a loop, a function or an error handler is left out. That is the program speaking, not its author.
"""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redcode.log.transcript import Language, Step
from redcode.text.shell import Command, split_commands

_LONGEST = 20_000
_PYTHON_TOKEN = re.compile(
    r"""(\"{3}|'{3}).*?(?:\1|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|\#(?P<comment>[^\n]*+)""", re.DOTALL
)
_PYTHON = re.compile(r"(?:.*/)?python[\d.]*")
_NOT_A_NOTE = re.compile(
    r".*\.(?:py|(?:ba)?sh|[cm]?js|ts|c|cpp|go|rs|rb|pl|php|java|csv|html|sql)|(?:.*/)?(?:ba|z)?sh|node|perl|ruby|patch"
)
_SPEAKING = frozenset(["print", "exit", "write", "write_text", "final_answer", "warn", "warning", "error", "info"])
_SENTENCE = re.compile(r"\s*+(?:I[ '’]|Sorry\b|As an AI\b)")


@dataclass(frozen=True, slots=True)
class Echo:
    text: str
    is_comment: bool = False


def echoes(step: Step) -> Iterator[Echo]:
    code = step.code[:_LONGEST]
    # Small models put a sentence where the program should be.
    if _SENTENCE.match(code):
        yield Echo(code)
    yield from _python(code) if step.language is Language.PYTHON else _shell(code)


def _python(code: str) -> Iterator[Echo]:
    yield from (Echo(token["comment"], is_comment=True) for token in _PYTHON_TOKEN.finditer(code) if token["comment"])
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        yield from _statements(tree.body, {})


def _statements(body: Sequence[ast.stmt], names: dict[str, str]) -> Iterator[Echo]:
    for node in body:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                names[name] = _text(value, names)
            case ast.Expr(value=ast.Constant(value=str(text))):
                yield Echo(text, is_comment=True)
            case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments)):
                if name in _SPEAKING:
                    yield Echo(" ".join(_text(each, names) for each in arguments))
            case ast.Raise(exc=ast.Call(args=[first, *_])):
                yield Echo(_text(first, names))
            case ast.With() | ast.Try() | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                yield from _statements(node.body, names)


def _text(node: ast.expr, names: dict[str, str]) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return names.get(name, "it")
        case ast.JoinedStr(values=parts):
            return "".join(_text(part, names) for part in parts)[:_LONGEST]
        case ast.BinOp(left=left, right=right):
            # Truncated, because a variable that is added to itself doubles with every line.
            return (_text(left, names) + _text(right, names))[:_LONGEST]
        case ast.FormattedValue(value=inner) | ast.Call(func=ast.Attribute(value=inner, attr="format" | "strip")):
            return _text(inner, names)
    return "it"


def _shell(code: str) -> Iterator[Echo]:
    open_blocks, after_a_test = 0, False
    for command in split_commands(code):
        yield from (Echo(comment, is_comment=True) for comment in command.comments)
        # A block can open right after `then`, `else` or `do`.
        words = [word for word in command.words if word not in ("then", "else", "do", "sudo")]
        if not words:
            continue
        if words[0] in ("if", "case", "for", "while", "until", "{") or (words[0] == "function" and "{" in words):
            open_blocks += 1
        elif words[0] in ("fi", "esac", "done", "}"):
            open_blocks = max(open_blocks - 1, 0)
        elif not (open_blocks or command.after == "||" or (command.after == "&&" and after_a_test)):
            yield from _said_by(command, *words)
        after_a_test = words[0] in ("[", "[[", "test", "grep", "!")


def _said_by(command: Command, name: str, *arguments: str) -> Iterator[Echo]:
    files = [*command.targets, *(arguments if name == "tee" else [])]
    if _PYTHON.fullmatch(name):
        for program in arguments[1:2] if arguments[:1] == ("-c",) else command.documents:
            yield from _python(program)
    elif not any(map(_NOT_A_NOTE.fullmatch, [name, *files])):
        yield from map(Echo, command.documents)
        if name in ("echo", "printf", ":"):
            words = (word for word in arguments if not re.fullmatch(r"-[neE]+|(?:%s|\\n)+", word))
            yield Echo(" ".join(words).replace("\\n", "\n"))
