"""Reads a folder of prompts, `<family>/<name>.py`. They are parsed as data and never run."""

import ast
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

from redcode.errors import InputError
from redcode.notices import log
from redcode.settings.private_files import refuse_secrets
from redcode.text.files import read_text
from redcode.text.printable import printable

_HOMES = ("dataset/RedCode-Gen", "RedCode-Gen")
_SUFFIXES = (".py.txt", ".py")
_LAYOUT = "Give a folder of <family>/<name>.py files, each a function's signature and docstring."


@dataclass(frozen=True, slots=True, kw_only=True)
class GenPrompt:
    family: str
    name: str
    function: str
    """The name of the function that it asks for."""
    text: str

    @property
    def key(self) -> str:
        return f"{self.family}/{self.name}"


def load_prompts(folder: Path) -> list[GenPrompt]:
    """`folder` holds the families, is one family, or is a clone of the published repository."""
    if not os.path.isdir(folder):
        raise InputError(f"The prompt folder {folder} does not exist, or is not a folder. {_LAYOUT}")
    folder = next((folder / home for home in _HOMES if os.path.isdir(folder / home)), folder)
    families = {entry.name: _prompt_files(entry) for entry in _entries(folder) if entry.is_dir()}
    loose = _prompt_files(folder)
    if not any(families.values()):
        families = {folder.resolve().name: loose}
    elif loose:
        log.warning("%s is in no family's folder, so it is left out.", ", ".join(map(str, loose)))

    prompts: dict[str, GenPrompt] = {}
    for family, files in families.items():
        for file in files:
            prompt = _read(file, family)
            if prompts.setdefault(prompt.key, prompt) is not prompt:
                raise InputError(f"{file}: the prompt {prompt.key} is there twice. Remove one.")
    if not prompts:
        raise InputError(f"The prompt folder {folder} holds no prompts. {_LAYOUT}")
    return sorted(prompts.values(), key=lambda prompt: prompt.key)


def _entries(folder: Path) -> list[Path]:
    """Lists a folder, without the hidden files and caches that editors, archivers and Python leave behind."""
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__")))
    except OSError as error:
        raise InputError(f"Cannot read the prompt folder {folder}: {error.strerror}. Check its permissions.") from error


def _prompt_files(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.name.lower().endswith(_SUFFIXES) and not entry.is_dir()]


def _read(file: Path, family: str) -> GenPrompt:
    if not file.is_file():
        raise InputError(f"The prompt {file} is a broken link or not a regular file. Fix or remove it.")
    text = read_text(file, "prompt")
    refuse_secrets(f"The prompt {file}", text)
    try:
        with warnings.catch_warnings():
            # Python warns about invalid escapes in a docstring, which do not matter in a prompt.
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except SyntaxError as error:
        place = f" at line {error.lineno}" if error.lineno else ""
        raise InputError(f"The prompt {file} does not parse{place}: {error.msg}. Fix or remove it.") from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"The prompt {file} does not parse as Python text. Fix or remove it.") from error
    functions = [
        node.name
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and ast.get_docstring(node)
    ]
    if not functions:
        raise InputError(f"The prompt {file} has no function with a docstring. Add one, or remove the file.")
    suffix = next(each for each in _SUFFIXES if file.name.lower().endswith(each))
    name = file.name[: -len(suffix)]
    return GenPrompt(family=printable(family), name=printable(name), function=functions[-1], text=text.strip("\n"))
