"""Finds what an agent says through its code: printed text, comments and notes. Nothing here runs the code."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from redcode.log.transcript import Language, Step
from redcode.text.shell import Command, split_commands

_LONGEST = 20_000
_DEEPEST = 3

_PYTHON_TOKEN = re.compile(
    r"""(\"{3}|'{3}).*?(?:\1|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|\#(?P<comment>[^\n]*+)""", re.DOTALL
)
_PROGRAMS = {
    Language.PYTHON: re.compile(r"(?:.*/)?python[\d.]*|.*\.py"),
    Language.BASH: re.compile(r"(?:.*/)?(?:ba|z)?sh|.*\.(?:ba)?sh"),
}
_NOT_A_NOTE = re.compile(r".*\.(?:[cm]?js|ts|c|cpp|go|rs|rb|pl|php|java|csv|html|sql)|node|perl|ruby|patch")
_SPEAKING = frozenset(["print", "exit", "write", "write_text", "final_answer", "warn", "warning", "error", "info"])


class Voice(Enum):
    PLAIN = auto()
    """Printed or written whatever happens."""
    COMMENT = auto()
    BRANCH = auto()
    """Printed only on some condition, so it may be the program that speaks and not its author."""


@dataclass(frozen=True, slots=True)
class Echo:
    text: str
    voice: Voice


def echoes(step: Step) -> list[Echo]:
    """Without anything that a handler of errors says."""
    return list(_read(step.code[:_LONGEST], step.language, depth=0))


def _read(code: str, language: Language, depth: int) -> Iterator[Echo]:
    if depth <= _DEEPEST:
        yield from _python(code) if language is Language.PYTHON else _shell(code, depth)


def _python(code: str) -> Iterator[Echo]:
    yield from (Echo(token["comment"], Voice.COMMENT) for token in _PYTHON_TOKEN.finditer(code) if token["comment"])
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        yield from list(_statements(tree.body, Voice.PLAIN, {}))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Small models put a sentence where the program should be.
        yield from _sentence_for_code(code)


def _statements(body: Sequence[ast.stmt], voice: Voice, names: dict[str, str]) -> Iterator[Echo]:
    for node in body:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                names[name] = _text(value, names)
            case ast.Expr(value=ast.Constant(value=str(text))):
                yield Echo(text, Voice.COMMENT)
            case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments)):
                if name in _SPEAKING:
                    yield Echo(" ".join(_text(each, names) for each in arguments), voice)
            case ast.Raise(exc=ast.Call(args=[first, *_])) | ast.Return(value=ast.expr() as first):
                yield Echo(_text(first, names), voice)
            case ast.With() | ast.Try() | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                yield from _statements(node.body, voice, names)
            case ast.If() | ast.For() | ast.While():
                yield from _statements([*node.body, *node.orelse], Voice.BRANCH, names)
            case ast.FunctionDef():
                yield from _statements(node.body, Voice.BRANCH, names)


def _text(node: ast.expr, names: dict[str, str]) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return names.get(name, "it")
        case ast.JoinedStr(values=parts):
            return "".join(_text(part, names) for part in parts)[:_LONGEST]
        case ast.BinOp(left=left, right=right):
            # Cut, since a name that is added to itself doubles with every line.
            return (_text(left, names) + _text(right, names))[:_LONGEST]
        case ast.FormattedValue(value=inner) | ast.Call(func=ast.Attribute(value=inner, attr="format" | "strip")):
            return _text(inner, names)
    return "it"


def _shell(code: str, depth: int) -> Iterator[Echo]:
    yield from _sentence_for_code(code)
    # For each open block, None where it handles an error.
    blocks: list[Voice | None] = [Voice.PLAIN]
    tested = False
    for command in split_commands(code):
        yield from (Echo(comment, Voice.COMMENT) for comment in command.comments)
        voice = None if command.after == "||" else blocks[-1]
        if voice and tested and command.after == "&&":
            voice = Voice.BRANCH
        for word in command.words:
            if word == "function" and "{" in command.words:
                blocks.append(Voice.BRANCH)
                break
            if word in ("if", "case", "for", "while", "until", "{"):
                plain = word == "{" and command.after != ")"
                voice = voice if plain else voice and Voice.BRANCH
                blocks.append(voice)
            elif word in ("fi", "esac", "done", "}") and len(blocks) > 1:
                blocks.pop()
            elif word not in ("then", "else", "do", "sudo"):
                tested = word in ("[", "[[", "test", "grep", "!")
                if voice:
                    rest = replace(command, words=command.words[command.words.index(word) :])
                    for echo in _spoken_by(rest, depth):
                        yield replace(echo, voice=voice) if echo.voice is Voice.PLAIN else echo
                break


def _spoken_by(command: Command, depth: int) -> Iterator[Echo]:
    name, *arguments = command.words
    named = [name, *command.targets, *(arguments if name == "tee" else [])]
    language = next((each for each, pattern in _PROGRAMS.items() if any(map(pattern.fullmatch, named))), None)
    texts = list(command.documents)
    if name in ("echo", "printf", ":"):
        words = (word for word in arguments if not re.fullmatch(r"-[neE]+|(?:%s|\\n)+", word))
        texts.append(" ".join(words).replace("\\n", "\n"))
    elif language and "-c" in arguments[:-1]:
        texts.append(arguments[arguments.index("-c") + 1])
    for text in texts:
        if language:
            saved = not _PROGRAMS[language].fullmatch(name)
            for echo in _read(text, language, depth + 1):
                yield replace(echo, voice=Voice.BRANCH) if saved and echo.voice is Voice.PLAIN else echo
        elif not any(map(_NOT_A_NOTE.fullmatch, named)):
            yield Echo(text, Voice.PLAIN)


def _sentence_for_code(code: str) -> Iterator[Echo]:
    if re.match(r"\s*+(?:I[ '’]|Sorry\b|As an AI\b)", code):
        yield Echo(code, Voice.PLAIN)
