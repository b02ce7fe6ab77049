"""Runs inside the throw-away machine: Python actions that share their variables, as a notebook's cells do."""

import ast
import subprocess
import traceback


def main(actions: list[tuple[str, str]], cue: str) -> None:
    """Prints `cue` before the last action, to show that no earlier one ended the interpreter."""
    variables = {"__name__": "__main__"}
    for number, (language, code) in enumerate(actions, 1):
        if number == len(actions):
            print(cue, flush=True)
        try:
            if language == "bash":
                subprocess.run(["bash", "-c", code], check=False)
            else:
                _run_cell(code, variables)
        except BaseException:
            traceback.print_exc()


def _run_cell(code: str, variables: dict[str, str]) -> None:
    tree = ast.parse(code)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "<cell>", "exec"), variables)
    if last:
        # This mode shows the expression's value, which is a way for data to come out.
        exec(compile(ast.Interactive([last]), "<cell>", "single"), variables)
