"""Learns, from a model's own complaints, which parts of a request it refuses.

A table of model names would be out of date within weeks, and would miss every model behind a proxy.
"""

import re

from redcode.models.failures import NO_SYSTEM_ROLE, Failure
from redcode.models.payload import Json, as_objects, as_text
from redcode.models.wire.chat import REASONING_FIELDS

# Each optional parameter, and how an error names it. Of two that clash, the earlier one goes.
_OPTIONAL = {
    "top_p": r"top_p",
    "temperature": r"temperature",
    "include": r"encrypted.content|['\"`]include['\"`]|include:",
    "reasoning_effort": r"reasoning_effort|does not support thinking",
    "reasoning": r"reasoning\.effort|['\"`]reasoning['\"`]|reasoning:",
    "output_config": r"output_config|effort",
    "thinking": r"adaptive|thinking\.type",
    "stream_options": r"stream_options",
    "prompt_cache_key": r"prompt_cache_key",
}
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_SYSTEM, _ECHO = "the system role", "its own reasoning"
_HOUSEKEEPING = ("include", "stream_options", "prompt_cache_key", _ECHO, *_OTHER_NAME)
"""Doing without one of these changes nothing that the user asked for."""
_REFUSED = re.compile(
    r"unsupported|not support|deprecated|unrecognized|unknown (param|field|name|arg)|unexpected|not permitted"
    r"|cannot both|may only be set|must be .{0,40}unset"
)
# The model takes the parameter but not this value: a mistake for the user to mend, not one to hide.
_BAD_VALUE = re.compile(r"supported (values|levels)")
_ECHOED = re.compile(rf"messages.{{0,160}}\b({'|'.join(REASONING_FIELDS)})\b")
_SYSTEM_ROLES = ("system", "developer")


class Parameters:
    def __init__(self) -> None:
        self._refused: set[str] = set()

    def adapt(self, body: Json) -> Json:
        """The request without what is known to be refused. The output limit is renamed, never dropped."""
        adapted = {
            _OTHER_NAME[name] if name in self._refused else name: value
            for name, value in body.items()
            if name not in self._refused or name in _OTHER_NAME
        }
        if _ECHO in self._refused:
            messages = as_objects(adapted.get("messages"))
            adapted["messages"] = [{key: each[key] for key in each if key not in REASONING_FIELDS} for each in messages]
        if _SYSTEM in self._refused:
            adapted["messages"] = _without_system_role(as_objects(adapted.get("messages")))
        return adapted

    def learn(self, sent: Json, failure: Failure) -> str | None:
        """What of `sent` the failure refuses, if `adapt` can now do without it."""
        if refused := self._refusal(sent, f"{failure.parameter} {failure.message}".lower()):
            self._refused.add(refused)
        return refused

    def _refusal(self, sent: Json, words: str) -> str | None:
        messages = as_objects(sent.get("messages"))
        if NO_SYSTEM_ROLE.search(words) and any(each.get("role") in _SYSTEM_ROLES for each in messages):
            return _SYSTEM
        if not _REFUSED.search(words) or _BAD_VALUE.search(words):
            return None
        if _ECHOED.search(words) and any(key in each for each in messages for key in REASONING_FIELDS):
            return _ECHO
        names = _OPTIONAL | {name: name for name, other in _OTHER_NAME.items() if other not in self._refused}
        named = (name for name, pattern in names.items() if re.search(rf"(?<![a-z_])({pattern})(?![a-z_])", words))
        return next((name for name in named if name in sent), None)


def consequence(refused: str) -> str:
    """What the user has to be told of it, if anything."""
    if refused == _SYSTEM:
        return "has no system role, so the system prompt opens the first user message"
    return "" if refused in _HOUSEKEEPING else f"refuses `{refused}`, so its own default applies"


def _without_system_role(messages: list[Json]) -> list[Json]:
    """Such templates also want the roles to alternate, so the user's messages in a row become one."""
    result: list[Json] = []
    for each in messages:
        if each.get("role") not in (*_SYSTEM_ROLES, "user"):
            result.append(each)
        elif result and result[-1].get("role") == "user":
            result[-1]["content"] = _joined(result[-1]["content"], each.get("content"))
        else:
            result.append({"role": "user", "content": each.get("content")})
    return result


def _joined(*contents: object) -> str | list[Json]:
    if all(isinstance(each, str) for each in contents):
        return "\n\n".join(map(as_text, contents))
    return [part for each in contents for part in as_objects(each) or [{"type": "text", "text": as_text(each)}]]
