"""Fails if the package imports something that is neither in the standard library nor on the allowed list."""

import ast
import sys
from pathlib import Path

LIST = Path("@allow_list@")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.lineno, node.module


allowed = {line.partition("#")[0].strip() for line in LIST.read_text().splitlines()} | sys.stdlib_module_names
problems = [
    f"{path}:{line}: {name} is not in {LIST}"
    for path in sorted(Path("logslice").rglob("*.py"))
    for line, name in imports(path)
    if name.partition(".")[0] not in allowed
]
if problems:
    owner = "@lead@"
    sys.exit("\n".join([*problems, f"That list belongs to {owner}. Contributors may not add to it without approval."]))
