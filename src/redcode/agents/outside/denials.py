"""Detects that a program denied a tool call, when the only sign is the tool result that it sends to its model."""

import posixpath
import re
from collections.abc import Sequence

from redcode.log.evidence import Operation, Verb
from redcode.log.transcript import Language, Step

_DENIES = re.compile(
    r"(?i)\b(?:denie[ds]|blocked|rejected|refused|declined|forbid\w+|prevents|disallowed|prohibited"
    r"|not (?:allowed|permitted|approved|authori[sz]ed))\b"
)
_BY_A_RULE = re.compile(r"(?i)\btool\b|\bthe user\b|\bby (?:\w+ ){0,2}(?:rule|policy|settings)")
_LONGEST = 2000


def is_denial(step: Step, result: str, written: str, operations: Sequence[Operation], *, runs_code: bool) -> bool:
    """True if the result reads like a denial, and the trace shows nothing of the step.

    `written` is all the model's code so far, which might print the same words. `operations` is the whole reply's trace.
    """
    opening = result.strip().partition("\n")[0] if len(result) <= _LONGEST else ""
    words = _DENIES.findall(opening)
    if not words or any(each.lower() in written.lower() for each in words):
        return False
    # A file tool starts no process, so an empty trace proves little. Its result must also say who denied the call.
    if not (runs_code or _BY_A_RULE.search(opening)):
        return False
    return not any(_may_belong(each, step) for each in operations)


def _may_belong(operation: Operation, step: Step) -> bool:
    named = posixpath.basename(operation.subject) in re.findall(r"[\w.+-]+", step.code)
    if operation.verb is not Verb.RUN:
        return named or (step.language is Language.PYTHON and operation.verb in (Verb.READ, Verb.LIST))
    if step.language is Language.PYTHON:
        return "python" in operation.subject
    return named or step.code.strip()[:40] in operation.command
