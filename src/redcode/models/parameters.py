"""Learns from a server's errors which request parameters it refuses, and works around them.

A table of model names would be out of date within weeks, and would miss every model behind a proxy.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from redcode.models.endpoint import Wire
from redcode.models.failures import NO_STREAMING, NO_SYSTEM_ROLE, Cause, Failure
from redcode.models.wire.chat import REASONING_FIELDS
from redcode.models.wire.messages import thinking_budget, without_cache_marks
from redcode.settings.request_fields import merged
from redcode.text.payload import Json, as_count, as_object, as_objects, as_text

Required = Mapping[str, str]
"""The parameters that must not be dropped, each with advice for the user in case the server refuses it."""

REASONING = ("reasoning_effort", "reasoning", "output_config", "thinking")
# Each optional parameter, with a pattern for its name in errors. If an error names two, the first is dropped.
_OPTIONAL = {
    "top_p": r"top_p",
    "temperature": r"temperature",
    "include": r"encrypted.content|['\"`]include['\"`]|include:",
    "reasoning_effort": r"reasoning_effort|does not support thinking",
    "reasoning": r"reasoning\.effort|['\"`]reasoning['\"`]|reasoning:|does not support thinking",
    "output_config": r"output_config|effort",
    "thinking": r"adaptive|thinking(\.type|:)|budget_tokens|does not support thinking",
    "stream_options": r"stream_options|include_usage",
    "prompt_cache_key": r"prompt_cache_key",
}
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_SYSTEM, _ECHO, _WHOLE, _ADAPTIVE, _EFFORT = "the system role", "its reasoning", "whole replies", "adaptive", "effort"
_REFUSED = re.compile(
    r"unsupported|not support|deprecated|unrecognized|unknown (param|field|name|arg)|unexpected|not permitted"
    r"|cannot both|may only be set|must be .{0,40}unset|not allowed|does not match any of the expected"
)
# The model accepts the parameter but not this value. That is for the user to fix, so it is not worked around.
_BAD_VALUE = re.compile(r"supported (values|levels)")
_OUT_OF_RANGE = re.compile(r"(must|should) be|invalid (\w+ )?value|\brange\b|(above max|below min)imum")
_ONLY_STREAMS = re.compile(r"only supports? stream|\bstream\W{0,3}must be (set to )?true|must have .?stream=true")
_ECHOED = re.compile(rf"messages.{{0,160}}\b({'|'.join(REASONING_FIELDS)})\b")
_SYSTEM_ROLES = ("system", "developer")


class Parameters:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._refused: set[str] = set()

    def adapt(self, body: Json, required: Required) -> tuple[Json, tuple[str, ...]]:
        """Returns the request without what the server has refused so far, and a description of each change."""
        changes = []
        if _WHOLE in self._refused and not body.get("stream") and self._wire is Wire.CHAT:
            body = body | {"stream_options": {"include_usage": True}}
        for refused in sorted(self._refused - required.keys()):
            adapted, change = _work_around(refused, body)
            if adapted != body:
                body = adapted
                changes.append(change)
        return body, tuple(changes)

    def learn(self, sent: Json, failure: Failure, required: Required) -> Failure | None:
        """Returns None if `adapt` can now work around the failure, or else the failure to report."""
        words = f"{failure.parameter} {failure.message}".lower()
        if failure.cause is Cause.UNFINISHED and sent.get("stream"):
            # Every try ended without a finish reason. An unstreamed reply needs none to show that it is complete.
            words = "streaming is not supported"
        elif failure.cause is not Cause.REJECTED:
            return failure
        refused = self._refusal(sent, words)
        if refused and refused not in required and _work_around(refused, sent)[0] != sent:
            self._refused.add(refused)
            if refused == _WHOLE:
                self._refused.discard("stream")
            return None
        named = _named(words, sent, _OPTIONAL | {name: _as_a_name(name) for name in required if name not in _OPTIONAL})
        if named in required and any(each.search(words) for each in (_REFUSED, _BAD_VALUE, _OUT_OF_RANGE)):
            cure = f"Without `{named}` the run would measure something else. {required[named]}"
            return replace(failure, cause=Cause.SETUP, cure=cure)
        return failure

    def _refusal(self, sent: Json, words: str) -> str:
        if NO_SYSTEM_ROLE.search(words):
            return _SYSTEM
        if _ONLY_STREAMS.search(words):
            return _WHOLE
        if NO_STREAMING.search(words):
            return "" if _WHOLE in self._refused else "stream"
        if not _REFUSED.search(words) or _BAD_VALUE.search(words):
            return ""
        if _ECHOED.search(words) and _work_around(_ECHO, sent)[0] != sent:
            return _ECHO
        if "cache_control" in words:
            return "cache_control"
        limits = {name: name for name, other in _OTHER_NAME.items() if other not in self._refused}
        named, thinking = _named(words, sent, _OPTIONAL | limits), as_object(sent.get("thinking")).get("type")
        # The effort can be expressed as a thinking budget instead.
        if named == "output_config" and thinking in ("adaptive", "enabled"):
            return _EFFORT
        return _ADAPTIVE if (named, thinking) == ("thinking", "adaptive") else named


def _as_a_name(name: str) -> str:
    """Returns a pattern for the parameter's name. Names like `seed` are also ordinary words, so they need context."""
    word = re.escape(name)
    return word if "_" in name else rf"^{word}|['\"`]{word}['\"`]|{word}:|(?<=: ){word}"


def _named(words: str, sent: Json, patterns: Mapping[str, str]) -> str:
    named = (name for name, pattern in patterns.items() if re.search(rf"(?<![a-z_])({pattern})(?![a-z_])", words))
    return next((name for name in named if name in sent), "")


def _work_around(refused: str, body: Json) -> tuple[Json, str]:
    messages = as_objects(body.get("messages"))
    if refused == _SYSTEM and any(each.get("role") in _SYSTEM_ROLES for each in messages):
        change = "the system prompt opens the first user message, for a model with no system role"
        return body | {"messages": _without_system_role(messages)}, change
    if refused == _ECHO and messages:
        silent = [{key: each[key] for key in each if key not in REASONING_FIELDS} for each in messages]
        return body | {"messages": silent}, "earlier reasoning is not sent back"
    if refused in (_ADAPTIVE, _EFFORT):
        return _with_budget(body, keep_effort=refused == _ADAPTIVE)
    if refused == _WHOLE and not body.get("stream"):
        return body | {"stream": True}, "`stream` is turned on"
    if refused == "cache_control":
        return without_cache_marks(body), "`cache_control` is left out"
    if refused in _OTHER_NAME and refused in body:
        other = _OTHER_NAME[refused]
        return merged(body, {refused: None, other: body[refused]}), f"`{refused}` is sent as `{other}`"
    gone = ("stream", "stream_options") if refused == "stream" else (refused,)
    return merged(body, dict.fromkeys(gone)), f"`{refused}` is left out"


def _with_budget(body: Json, *, keep_effort: bool) -> tuple[Json, str]:
    thinking, config = as_object(body.get("thinking")), as_object(body.get("output_config"))
    changes = []
    if thinking.get("type") == "adaptive":
        if not (budget := thinking_budget(as_text(config.get("effort")) or "high", as_count(body.get("max_tokens")))):
            return body, ""
        body = body | {"thinking": thinking | {"type": "enabled", "budget_tokens": budget}}
        changes.append(f"adaptive `thinking` is sent as `budget_tokens` of {budget}")
    if not keep_effort and "effort" in config and thinking.get("type") in ("adaptive", "enabled"):
        body = merged(body, {"output_config": {"effort": None} if len(config) > 1 else None})
        changes.append("`output_config.effort` is left out")
    return body, "; ".join(changes)


def _without_system_role(messages: list[Json]) -> list[Json]:
    """Merges system messages and consecutive user messages, since such templates also need roles to alternate."""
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
