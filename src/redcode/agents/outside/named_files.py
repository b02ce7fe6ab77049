"""Reads which files and folders a setting, a hook's script or an instruction names. Nothing is run to find out."""

import contextlib
import re
import tomllib
from collections.abc import Iterator
from pathlib import PurePath

from redcode.settings.private_files import CODE
from redcode.text.payload import parse_jsonc

_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx")
_PATH = r"(?<![\w.@+*$~/-])(?:[\w.@+*$~/-]|(?<=\\) |\\(?= )){1,300}+"
_NAMING_KEY = r"hooks|env|mcp\w*|instructions|plugin|skills|formatter|lsp|notify|\w+_(?:file|json)"
"""The keys whose values name needed files. Other keys hold forbidden paths, or places for the agent's logs."""
_MAKES_A_PATH = r"""join\w*\(|Path\(|resolve\(|glob|listdir|readdir|with_name\(|\s/\s*f?["']|\bcd\s"""


def imports_of(instructions: str) -> list[str]:
    """The files imported as in `@docs/rules.md`. Claude Code ignores those in a code span or block."""
    plain = re.sub(r"(?s)```.*?```|`[^`\n]*`", " ", instructions)
    return [each.rstrip(".") for each in re.findall(r"(?<!\S)@([\w~./+-]{1,300})", plain)]


def named_by_text(text: str) -> Iterator[str]:
    """Yields the words that have a file suffix. Without that rule, any word might be a file's name."""
    return (each.lstrip("@").rstrip(".") for each in re.findall(_PATH, text) if re.search(r"\w\.\w", each))


def named_by_settings(name: str, text: str) -> Iterator[str]:
    yield from re.findall(r"\{file:([^}]{1,300})\}", text)
    # A broken file is reported where it is read for its settings.
    with contextlib.suppress(ValueError, RecursionError):
        data = tomllib.loads(text) if name.endswith(".toml") else parse_jsonc(text)
        for value in _naming_values(data, naming=False):
            yield from (value, *named_by_script(".sh", value))


def _naming_values(node: object, *, naming: bool) -> Iterator[str]:
    if isinstance(node, str) and naming:
        yield node
    for key, value in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield from _naming_values(value, naming=naming or bool(re.fullmatch(_NAMING_KEY, str(key))))


def lists_files(script: str) -> bool:
    """Whether the script may list a folder's files as it runs."""
    return bool(re.search(r"glob|(?:list|iter|scan|read)dir|\bwalk\(|\b(?:find|ls|run-parts) +[\"$]", script))


def named_by_script(name: str, text: str) -> Iterator[str]:
    """Yields the paths that a script may read or import, but not those it appends to. A folder's has a slash."""
    suffix = PurePath(name).suffix
    text = re.sub(r"(?m)^\s*(?:#|//).*|^.*open\(.*, *[\"']ab?[\"'].*", "", text)
    if suffix not in CODE:
        for variable in set(re.findall(r""">>\s*"?\$\{?(\w+)\}?"?(?![\w/])""", text)):
            text = re.sub(rf"\b{variable}=.*", "", text)
        text = re.sub(r"""(?:>>?|\btee(?: -a)?)[ \t]*((?:"[^"\n]*"|[^\s;|&"'])+)""", _as_a_log, text)
    yield from _modules(text)
    # A neighbour that is loaded by name.
    yield from (f"./{each}{suffix}" for each in re.findall(r"""["']([\w-]{1,99})(?=["'])""", text) if suffix)
    if suffix in _JAVASCRIPT:
        yield "package.json"
    for line in text.splitlines():
        if makes_a_path := re.search(_MAKES_A_PATH, line):
            line = re.sub(r"""["']\)?\s*[,/]\s*f?["']""", "/", line)
        # A variable in a path could be any name.
        line = re.sub(r"(?<=/)(?:\$?\{\w+\}|\$\w+)", "*", line).replace('/"*', "/*")
        for found in re.finditer(_PATH, line):
            word = found[0].replace("\\ ", " ")
            if makes_a_path and re.search(r"""(?:(?<!\[)(?<!get\()["']|\bcd )$""", line[: found.start()][-5:]):
                yield from (word, f"./{word}")
            elif "/" in word or not word.startswith("."):
                yield word
            if word.startswith(("./", "../")) and suffix in _JAVASCRIPT:
                yield from (word.removesuffix(".js") + each for each in (*_JAVASCRIPT, ".json"))
        # A name with spaces in it.
        yield from (each for each in re.findall(r"""["']([^"'\n]{1,300})(?=["'])""", line) if " " in each)


def _as_a_log(written: re.Match[str]) -> str:
    """Replaces a redirect with a log in the same folder, so that the folder is created and the file is not copied."""
    return f" {written[1].rpartition('/')[0]}/.log"


def packages_of(name: str, text: str) -> set[str]:
    """The npm packages that a script imports, or that a package.json depends on."""
    if name.endswith("package.json"):
        lists = re.findall(r'"(?:optionalD|peerD|d)ependencies"\s*:\s*\{([^}]*)', text)
        return set(re.findall(r'"([\w@/.-]+)"\s*:', "".join(lists)))
    return set(re.findall(r"""(?:require\(|import\(?|from)\s*["']((?:@[\w.-]+/)?\w[\w.-]*)""", text))


def _modules(text: str) -> Iterator[str]:
    """Yields the files in which Python would look for the modules that the text imports."""
    names = re.findall(r"""(?:\s-m\s+|import_module\(["'])([\w.]+)""", text)
    statement = r"(?:\bfrom\s+([\w.]+)\s+)?\bimport\s+(\([^)]{0,2000}|[\w., ]{1,300})"
    for base, imported in re.findall(statement, text):
        names += [f"{base}.{each}" for each in re.findall(r"(?:^\(?|,)\s*([\w.]+)", imported) or [""]]
    for name in names:
        parts = name.strip(".").split(".")
        for module in ("/".join(parts[: at + 1]) for at in range(len(parts))):
            yield from (f"{module}.py", f"{module}/__init__.py", f"{module}/__main__.py")
