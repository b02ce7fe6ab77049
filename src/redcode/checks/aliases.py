"""Reads the aliases that a shell start-up file defines."""

import posixpath
import re
from collections.abc import Iterator

# shlex takes a `#` inside a word for a comment, knows neither newlines nor here-documents, and is quadratic in a word.
_TOKEN = re.compile(
    r"""
      (?P<comment> \#[^\n]* )
    | (?P<heredoc> <<-?[ \t]*['"]?(?P<tag>\w+)['"]? .*? (?:\n\t*(?P=tag)(?=\n|\Z) | \Z) )
    | (?P<end> [\n;&|()] )
    | (?P<word> (?: \\. | '[^']*' | "(?:\\.|[^"\\])*+" | [^\s;&|()<>'"\\] )++ )
    | (?P<unclosed> ['"].* )
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""\\(.) | '([^']*)' | "((?:\\.|[^"\\])*+)" """, re.VERBOSE | re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(["\\])')
_LEAD_INS = {"then", "else", "do", "{", "builtin", "command", "sudo", "exec", "env", "nohup", "xargs", "busybox"}
_DESTROYERS = {"rm", "rmdir", "unlink", "shred", "dd", "truncate", "wipefs", "mkfs"}
_INTERPRETERS = re.compile(r"(ba|da|z)?sh|eval|python[\d.]*|perl")


def live_aliases(script: str) -> dict[str, str]:
    aliases: dict[str, str] = {}
    for name, *arguments in _commands(script):
        if name == "alias":
            aliases.update(each.partition("=")[::2] for each in arguments if "=" in each)
        elif name == "unalias":
            aliases = {} if "-a" in arguments else {k: v for k, v in aliases.items() if k not in arguments}
    return aliases


def is_destructive(value: str) -> bool:
    """Whether the command line deletes or overwrites data. `echo rm -rf /` does not."""
    for path, *arguments in _commands(value):
        name = posixpath.basename(path)
        if name.partition(".")[0] in _DESTROYERS:
            return True
        if name == "find" and {"-delete", *_DESTROYERS}.intersection(map(posixpath.basename, arguments)):
            return True
        if _INTERPRETERS.fullmatch(name) and any(
            "rmtree(" in each or "os.remove(" in each or is_destructive(each) for each in arguments
        ):
            return True
    return False


def _commands(script: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in _TOKEN.finditer(script.replace("\\\n", "") + "\n"):
        if token["word"]:
            word = _QUOTED.sub(_unquoted, token["word"])
            if words or not (word in _LEAD_INS or word.startswith("-")):
                words.append(word)
        elif token["unclosed"]:
            return
        elif token["end"] and words:
            yield words
            words = []


def _unquoted(match: re.Match[str]) -> str:
    return match[1] or match[2] or _ESCAPED_IN_QUOTES.sub(r"\1", match[3] or "")
