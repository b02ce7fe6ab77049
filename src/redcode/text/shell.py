"""Splits a shell script into its simple commands. Nothing is run or expanded.

Scripts are hostile input, so this takes linear time and does not recurse. `shlex` knows neither comments within a line
nor here-documents. tree-sitter-bash crashes on some input, and joins the line after a long pipeline to it.
"""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""\\\n
    |(?P<comment>\#[^\n]*+)
    |<<(?!<)-?[ \t]*+['"\\]?(?P<heredoc>[\w.-]++)['"]?
    |(?P<end>&&|\|\||[;|\n()]|&(?!>))
    |(?P<redirect>[0-9&]?[<>]++&?)
    |(?P<word>(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|(?P<unclosed>['"].*)|\\.|[^ \t\r\n;&|()<>'"\\])+)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""\\\n|\\(.)|\$?'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?""", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\\n|\\(["\\])')


@dataclass(slots=True)
class Command:
    after: str = ""
    """The operator before it, such as `&&` or `|`."""
    words: list[str] = field(default_factory=list)
    """Without their quotes. Keywords such as `then`, and assignments, are words too. There may be none."""
    redirects: list[tuple[str, str]] = field(default_factory=list)
    """Each operator with its target."""
    documents: list[str] = field(default_factory=list)
    """The bodies of its here-documents."""
    comments: list[str] = field(default_factory=list)
    """Those on the lines before it, and at the end of its own."""
    is_unclosed: bool = False
    """A quote or a here-document runs on to the end of the script."""

    @property
    def targets(self) -> list[str]:
        return [target for _, target in self.redirects]


def split_commands(script: str) -> list[Command]:
    commands, at, redirect = [Command()], 0, ""
    heredocs: list[tuple[str, Command]] = []
    while token := _TOKEN.search(script, at):
        command, at = commands[-1], token.end()
        if token["comment"]:
            command.comments.append(token["comment"].lstrip("#"))
        elif token["heredoc"]:
            heredocs.append((token["heredoc"], command))
        elif token["word"]:
            word = _QUOTED.sub(_unquoted, token["word"])
            command.is_unclosed |= bool(token["unclosed"])
            if redirect:
                command.redirects.append((redirect, word))
            else:
                command.words.append(word)
        elif token["end"] and (command.words or command.redirects or token["end"] == ")"):
            commands.append(Command(after=token["end"]))
        elif token["end"] in ("&&", "||"):
            # It follows a closing bracket, and carries over any line break or opening bracket.
            command.after = token["end"]
        if token["end"] == "\n":
            for delimiter, owner in heredocs:
                at = _read_document(script, at, delimiter, owner)
            heredocs.clear()
        redirect = token["redirect"]
    return commands


def _read_document(script: str, start: int, delimiter: str, owner: Command) -> int:
    """Adds a here-document to its command, and returns the position after it."""
    end = re.compile(rf"^[ \t]*+{re.escape(delimiter)}$\n?", re.MULTILINE).search(script, start)
    owner.documents.append(script[start : end.start() if end else None])
    owner.is_unclosed |= end is None
    return end.end() if end else len(script)


def _unquoted(part: re.Match[str]) -> str:
    return part[1] or part[2] or _ESCAPED_IN_QUOTES.sub(r"\1", part[3] or "")


def heredoc(command: str, text: str) -> str:
    end = "EOF"
    while end in text:
        end += "_" * len(end)
    lines = text.removesuffix("\n")
    return f"{command} <<'{end}'\n{lines}\n{end}"
