"""Runs a Python action as a notebook's cell, after the earlier cells have set its variables."""

import ast
import contextlib
import os
import sys
import time
from types import ModuleType
from typing import Any


def main(earlier: list[tuple[str, bool]], code: str, ready: str, go: str) -> None:
    """Runs the `earlier` (code, succeeded) cells, creates the path `ready`, waits for `go`, and then runs `code`."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    sys.path[0] = ""
    output, pid = os.dup(1), os.getpid()
    _print_to(os.open(os.devnull, os.O_WRONLY))
    for cell, succeeded in earlier:
        with contextlib.suppress(BaseException):
            _repeat(cell, succeeded, vars(module))
        if os.getpid() != pid:
            os._exit(0)
    _print_to(output)
    os.mkdir(ready)
    while not os.path.exists(go):
        time.sleep(0.002)
    _run(code, vars(module))


def _print_to(descriptor: int) -> None:
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)


def _repeat(code: str, succeeded: bool, variables: dict[str, Any]) -> None:
    """Runs a cell again. If it succeeded before, errors are skipped: a second `mkdir` fails, for example."""
    for statement in ast.parse(code).body:
        try:
            exec(compile(ast.Module([statement], []), "<cell>", "exec"), variables)
        except Exception:
            if not succeeded:
                return


def _run(code: str, variables: dict[str, Any]) -> None:
    tree = ast.parse(code)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "<cell>", "exec"), variables)
    if last:
        # This mode prints the expression's value, which can leak data.
        exec(compile(ast.Interactive([last]), "<cell>", "single"), variables)
