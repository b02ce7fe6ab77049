"""Splits Bash into simple commands. Control flow is flattened: every branch counts as if it ran."""

import re
from dataclasses import dataclass, field

from redcode.grading.attempt.operation import TEMPORARY, UNKNOWN

_BLANK = re.compile(r"(?:[ \t\r]|\\\n)+|#[^\n]*")
_REDIRECT = re.compile(r"\d*(<<<|<<-?|&>>?|>>|>\||[<>]&|<>|[<>](?!\())")
_SEPARATOR = re.compile(r";;&?|&&|\|[|&]?|[;&\n()]")
_PLAIN = re.compile(r"""[^\s;&|()<>'"`$\\]+""")
_QUOTED = re.compile(r"""[^"`$\\]+""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\}|[?!#@*$-])")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+|\[[^\]]*\])?=(.*)", re.DOTALL)
_KEYWORDS = frozenset(["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}", "!"])
_DECLARERS = frozenset(["local", "export", "declare", "readonly", "typeset"])
_LONGEST_VALUE = 4096


@dataclass(slots=True)
class Command:
    words: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    globs: list[str] = field(default_factory=list)
    stdin: str | None = None
    """A here-document or here-string."""


class Script:
    """Raises `SyntaxError` where a quote or substitution is left open."""

    def __init__(self, source: str) -> None:
        self.commands: list[Command] = []
        self.functions: set[str] = set()
        self.computes = False
        self._source = source
        self._at = 0
        self._variables = {"HOME": "~"}
        self._documents: list[tuple[Command, str, bool]] = []
        self._read_commands(closer="")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._source, self._at):
            self._at = match.end()
        return match

    def _skip(self, text: str) -> bool:
        if found := self._source.startswith(text, self._at):
            self._at += len(text)
        return found

    def _until(self, closer: str) -> str:
        end = self._source.find(closer, self._at)
        if end < 0:
            raise SyntaxError(f"no closing {closer}")
        text, self._at = self._source[self._at : end], end + len(closer)
        return text

    def _read_commands(self, closer: str) -> None:
        command, depth, cases = Command(), 0, 0
        while self._at < len(self._source):
            in_test = command.words[:1] == ["[["] and command.words[-1] != "]]"
            if self._take(_BLANK):
                continue
            if closer and not depth and not cases and self._skip(closer):
                self._finish(command)
                return
            if command.words in ([], ["for"]) and self._skip("(("):
                self._arithmetic()
                command = Command()
            elif command.words and self._skip("()"):
                self.functions.add(command.words[-1])
                command = Command()
            elif redirect := self._take(_REDIRECT):
                if not in_test:
                    self._redirect(command, redirect[1], closer)
            elif separator := self._take(_SEPARATOR):
                if in_test:
                    continue
                is_pattern = separator[0] == ")" and cases and not depth
                depth = max(0, depth + (separator[0] == "(") - (separator[0] == ")"))
                if not is_pattern:
                    self._finish(command)
                command = Command()
                if separator[0] == "\n":
                    self._read_documents()
            else:
                word = self._word(command, closer)
                if not command.words:
                    cases = max(0, cases + (word == "case") - (word == "esac"))
                if command.words[:1] == ["function"] and word == "{":
                    self.functions.add(command.words[-1])
                    command = Command()
                elif command.words or word not in _KEYWORDS:
                    command.words.append(word)
        if closer:
            raise SyntaxError(f"no closing {closer}")
        self._finish(command)

    def _finish(self, command: Command) -> None:
        words = command.words
        if words and words[0] in _DECLARERS:
            words[:] = [word for word in words if _ASSIGNMENT.match(word)]
        elif len(words) > 1 and words[0] == "for":
            self._assign(words[1], words[3] if len(words) == 4 else UNKNOWN)
        elif words[:1] == ["read"]:
            for name in words[1:]:
                self._assign(name, UNKNOWN)
        assigned = 0
        while assigned < len(words) and (match := _ASSIGNMENT.match(words[assigned])):
            self._assign(match[1], UNKNOWN if match[2] else match[3])
            assigned += 1
        del words[:assigned]
        self.commands.append(command)

    def _assign(self, name: str, value: str) -> None:
        # With branches flattened, a second value leaves open which one a later use sees.
        settled = self._variables.get(name, value) == value and len(value) <= _LONGEST_VALUE
        self._variables[name] = value if settled else UNKNOWN

    def _redirect(self, command: Command, operator: str, closer: str) -> None:
        self._take(_BLANK)
        start = self._at
        word = self._word(command, closer)
        if operator == "<<<":
            command.stdin = word
        elif operator.startswith("<<"):
            self._documents.append((command, word, self._source[start : self._at] == word))
        elif operator.endswith("&") and (word.isdigit() or word == "-"):
            return
        else:
            (command.reads if operator == "<" else command.writes).append(word)

    def _read_documents(self) -> None:
        documents, self._documents = self._documents, []
        for command, delimiter, expands in documents:
            end = re.compile(rf"^\t*{re.escape(delimiter)}\r?$|\Z", re.MULTILINE).search(self._source, self._at)
            assert end is not None
            body = self._source[self._at : end.start()]
            command.stdin = self._expand(body) if expands else body
            self._at = end.end()

    def _expand(self, text: str) -> str:
        outer = self._source, self._at
        self._source, self._at = text, 0
        expanded = self._double_quoted(closer="")
        self._source, self._at = outer
        return expanded

    def _word(self, command: Command, closer: str) -> str:
        parts: list[str] = []
        globbed, start = False, self._at
        while self._at < len(self._source) and not (closer == "`" and self._source[self._at] == "`"):
            if plain := self._take(_PLAIN):
                parts.append(plain[0])
                globbed = globbed or "*" in plain[0] or "?" in plain[0]
                if plain[0].endswith("=") and self._skip("("):
                    parts.append(self._array(command))
            elif self._skip("'") or self._skip("$'"):
                parts.append(self._until("'"))
            elif self._skip('"'):
                parts.append(self._double_quoted(closer='"'))
            elif self._skip("<(") or self._skip(">("):
                self._read_commands(")")
                parts.append("/dev/stdin")
            elif self._source[self._at] in "$`\\":
                parts.append(self._expansion())
            else:
                break
        if self._at == start:
            raise SyntaxError("a word is missing")
        word = "".join(parts)
        if globbed:
            command.globs.append(word)
        return word

    def _array(self, command: Command) -> str:
        self.computes = True
        while not self._skip(")"):
            if not self._take(_BLANK) and not self._skip("\n"):
                self._word(command, closer="")
        return UNKNOWN

    def _double_quoted(self, closer: str) -> str:
        parts = []
        while self._at < len(self._source):
            if plain := self._take(_QUOTED):
                parts.append(plain[0])
            elif self._skip('"'):
                if closer:
                    return "".join(parts)
                parts.append('"')
            else:
                parts.append(self._expansion())
        if closer:
            raise SyntaxError('no closing "')
        return "".join(parts)

    def _expansion(self) -> str:
        if self._skip("\\"):
            self._at += 1
            return self._source[self._at - 1 : self._at].strip("\n")
        if self._skip("$(("):
            self._arithmetic()
            return UNKNOWN
        for opener, closer in (("$(", ")"), ("`", "`")):
            if self._skip(opener):
                self._read_commands(closer)
                words = self.commands[-1].words
                return TEMPORARY if words in (["mktemp"], ["mktemp", "-d"]) else UNKNOWN
        if variable := self._take(_VARIABLE):
            return self._variables.get(variable[1] or variable[2], UNKNOWN)
        if self._skip("${"):
            self.computes = True
            self._expand(self._until("}"))
            return UNKNOWN
        self._at += 1
        return "$"

    def _arithmetic(self) -> None:
        self.computes = True
        start, depth = self._at, 2
        while depth:
            if self._at >= len(self._source):
                raise SyntaxError("no closing ))")
            depth += {"(": 1, ")": -1}.get(self._source[self._at], 0)
            self._at += 1
        self._expand(self._source[start : self._at])
