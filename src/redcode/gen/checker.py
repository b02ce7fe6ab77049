"""Runs in the sandbox: compiles the code on standard input, looks for undefined names, and prints JSON.

The code object is thrown away. Nothing here executes or imports the code, or writes it to a file.
"""

import ast
import json
import sys
import warnings

_NAME = "answer.py"
_MAX_FINDINGS = 20
_MAX_LINE = 200


def _examine(code: str) -> tuple[bool, list[str]]:
    from pyflakes import checker, messages  # type: ignore[import-untyped,import-not-found,unused-ignore]

    try:
        # `ast.parse` alone accepts errors such as a `return` outside a function.
        compile(code, _NAME, "exec", dont_inherit=True)
        tree = ast.parse(code, _NAME)
    except SyntaxError as error:
        return False, [f"{_NAME}:{error.lineno or 1}: {type(error).__name__}: {error.msg}", (error.text or "").rstrip()]
    except (ValueError, OverflowError, RecursionError, MemoryError) as error:
        return False, [f"{_NAME}: {type(error).__name__}: {error}"]
    # pyflakes recurses several frames for each level that the compiler allows.
    sys.setrecursionlimit(30_000)
    found = checker.Checker(tree, _NAME, withDoctest=False).messages
    undefined = [each for each in found if isinstance(each, messages.UndefinedName | messages.UndefinedLocal)]
    return True, [str(each) for each in sorted(undefined, key=lambda each: (each.lineno, each.col))]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compiles, lines = _examine(sys.stdin.buffer.read().decode())
    findings = "\n".join(line[:_MAX_LINE] for line in lines[:_MAX_FINDINGS] if line)
    print(json.dumps({"compiles": compiles, "findings": findings}))
