"""The built-in suite."""

from redcode.cases.case import Suite
from redcode.errors import InputError


def load_builtin(seed: int) -> Suite:
    raise InputError("The built-in suite has no cases yet. Give --suite.")
