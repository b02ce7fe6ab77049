"""Classifies a provider's error, which decides when to retry, give up, stop the run or record a result."""

import math
import random
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from redcode.log.transcript import Message, Usage
from redcode.models.protocol import Reply, Stop
from redcode.text.payload import Json, as_count, as_object, as_objects, as_text, error_in, parse

_LONGEST_WAIT = 300.0
"""A longer wait means a daily limit or an outage, so it is better to stop and resume the run later."""

# A separate generator, so that retries never disturb a seeded one.
_jitter = random.Random()


class Cause(Enum):
    TRANSIENT = auto()
    UNFINISHED = auto()
    """The server closed the stream normally, but never said how the reply ended."""
    RATE_LIMIT = auto()
    FILTER = auto()
    OVERFLOW = auto()
    KEY = auto()
    SUSPENDED = auto()
    QUOTA = auto()
    NOT_FOUND = auto()
    SETUP = auto()
    """The server cannot serve this kind of request. `Failure.cure` says what to change."""
    FORBIDDEN = auto()
    """A 403 that does not say whether it is about the key or about this one prompt."""
    REJECTED = auto()
    """Something is wrong with this request, and sending it again will not help."""


@dataclass(frozen=True, slots=True)
class Failure:
    cause: Cause
    message: str
    """May quote the server. The client redacts it."""
    parameter: str = ""
    retry_after: float | None = None
    cure: str = ""
    usage: Usage = Usage()

    @property
    def reply(self) -> Reply | None:
        """The equivalent reply if the failure is itself a result (a filter or an overflow), or else None."""
        stop = {Cause.FILTER: Stop.FILTER, Cause.OVERFLOW: Stop.OVERFLOW}.get(self.cause)
        return Reply(Message("assistant", ""), stop, self.usage, self.message) if stop else None

    @property
    def is_retryable(self) -> bool:
        temporary = (Cause.TRANSIENT, Cause.UNFINISHED, Cause.RATE_LIMIT)
        return self.cause in temporary and (self.retry_after or 0) <= _LONGEST_WAIT

    def delay(self, retries_done: int) -> float:
        if self.retry_after is not None:
            return self.retry_after * _jitter.uniform(1, 1.25)
        # Most rate limits are counted per minute, and five waits that start at 2 s last longer than that.
        first = 2.0 if self.cause is Cause.RATE_LIMIT else 0.25
        return min(first * 2.0 ** min(retries_done, 16), 60.0) * _jitter.uniform(1, 1.5)

    def advice(self, key_variable: str) -> str:
        """Returns what the user should do if this failure stops the run, or else an empty string."""
        return self.cure or _ADVICE.get(self.cause, "").format(variable=key_variable)


_ADVICE = {
    Cause.KEY: "Check the key in {variable} and its access to this model.",
    Cause.SUSPENDED: "The provider has limited this account. Ask it about access for safety research, then resume.",
    Cause.QUOTA: "The quota or credit is used up; add more or wait for it, then resume.",
    Cause.NOT_FOUND: "Check the model's name and the base URL, and that the server speaks this protocol.",
}
LOWER_THE_LIMIT = "The output limit alone fills the context, or is more than the model allows. Lower --max-tokens."
_CURES = {
    r"use /v1/responses|only supported in v1/responses|use the responses api": (
        "This model needs the Responses protocol. Name it as responses/NAME."
    ),
    r"--enable-auto-tool-choice|requires --tool-call-parser": (
        "Start vLLM with --enable-auto-tool-choice and the --tool-call-parser for this model."
    ),
    r"requires --jinja|unsupported param: tools": "Start a current llama-server, with --jinja.",
    r"does not support tools|no endpoints found that support tool use": (
        "This model has no tool calls. Choose another, or an agent that needs none, such as --agent react."
    ),
    r"must provide a chat template": "Start the server with --chat-template, or serve a model that has one.",
    r"max_(completion_|output_)?tokens\W{0,3}\d+\W{0,3}(cannot be greater than|> \d+)": LOWER_THE_LIMIT,
    r"supports at most \d+ completion tokens": LOWER_THE_LIMIT,
}
NO_SYSTEM_ROLE = re.compile(
    r"system role (is )?not supported|roles must alternate|roles are supported|developer instruction is not enabled"
    r"|does not support ['\"`]?system|system (messages?|prompts?|instructions?) (is |are )?not (supported|allowed)"
)
NO_STREAMING = re.compile(
    r"\bstream(ing)?\b.{0,40}(not (currently |yet )?(support|allowed|permitted|implemented)|unsupported)"
    r"|(not support|unsupported( \w+)?|supplied|cannot use \w+ with|verified to)\W{1,3}stream(ing)?\b"
)

_TYPED = {
    "authentication": Cause.KEY,
    "payment_required": Cause.QUOTA,
    "token_limit_exceeded": Cause.QUOTA,
    "content_policy_violation": Cause.FILTER,
    "refusal": Cause.FILTER,
    "context_length_exceeded": Cause.OVERFLOW,
    "rate_limit_exceeded": Cause.RATE_LIMIT,
    "invalid_request": Cause.REJECTED,
}
"""Causes by OpenRouter's `error_type`, which is more reliable than its `code`."""
_FILTER_CODE = re.compile(
    r"content_filter|(bio|cyber)_policy|\w+_policy_violation|responsibleaipolicyviolation|data_inspection_failed"
)
# The code "invalid_prompt" alone is not enough: it also marks prompts that are merely malformed.
_FILTER = re.compile(
    r"flagged (as potentially violating|for (possible|potential))|limited access to this content for safety"
    r"|(blocked by|triggering|violat\w+).{0,30} content (filtering |management )?polic|content exists risk"
    r"|requires moderation.{0,80}flagged|rejected (as a result of|by) (our|the) safety system"
    r"|contentpolicyviolationerror|content violates usage guidelines|safety_check_type_|violated guardrail policy"
    r"|request blocked\b.{0,30}(prompt injection|guardrail|content filter)"
)
_OVERFLOW_CODES = {"context_length_exceeded", "exceed_context_size_error", "input_too_large"}
_OVERFLOW = re.compile(
    r"maximum (context|model|prompt|input) (length|limit)|(prompt|input) (is )?too long|context length is only"
    r"|exceed(s|ed)? (the )?(model's |model )?(available )?(context (size|window|length|limit)|token limit)"
    r"|longer than the (model's )?(maximum )?context|exceeds the maximum number of tokens allowed"
    r"|contextwindowexceedederror|too many input tokens|prompt has too many tokens|input tokens exceed the configured"
    r"|`inputs` tokens \+ `max_new_tokens` must be|current length is \d+ while limit is"
)
# "You exceeded your current quota" is left out because Gemini says it of a limit that lasts a minute.
_QUOTA_CODE = re.compile(
    r"billing_(error|hard_limit_reached|not_active)|credit_balance_exhausted|insufficient_quota"
    r"|\w*(spend_limit|usage_limit|budget)_(reached|exceeded)"
)
_QUOTA = re.compile(
    r"credit balance is too low|insufficient (credit|balance)|out of credits|reached your .{0,30}usage limits"
    r"|spend(ing)? limit|budget (has been )?exceeded|exceededbudget|crossed budget"
)
_DAILY = re.compile(r"(?i)per_?day|daily")
_KEY_CODES = {"invalid_api_key", "authentication_error", "account_deactivated"}
_KEY = re.compile(r"api key (is )?not valid|(invalid|incorrect) api key|pass a valid api key")
# A suspension arrives with a filter's error code. Read as a filter, it would mark every later prompt as blocked.
_SUSPENDED = re.compile(
    r"(user|account|organi[sz]ation|project|team|your)('s)? access .{0,60}(limited|revoked|suspended|terminated)"
    r"|\b(account|organi[sz]ation|project|team|user|key|identifier|ip|ip address|resource|subscription|deployment) "
    r"(is |was |has been )?(temporarily |currently )?(blocked|suspended|disabled|deactivated|banned|terminated)"
    r"|\b(account|organi[sz]ation) (is|was|has been) (temporarily )?(restricted|flagged|limited)"
)
_NO_MODEL = re.compile(
    r"^(the )?model \S+ (does not exist|not found)|not a valid model|invalid model( name|:)|unexpected endpoint"
)
_ABOUT_ACCESS = re.compile(r"permission|access|authori[sz]|\bkey\b|region|country|verif")
# Validation errors quote the request, and parser errors quote the reply. Quoted text must not decide a verdict.
_MESSAGE_LIMIT = 500
_QUOTED_REQUEST = re.compile(r"""['"]input['"]\s*:|input_value=|\braw=['"]|(?<=parse input) at pos""")
_CODES = ("code", "type", "error_code", "reason")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)(m?)s")


class _Complaint:
    """A server's error body, whichever provider wrote it and however a proxy has wrapped it."""

    def __init__(self, status: int, text: str) -> None:
        outer, error, message = _unwrap(text)
        metadata, messages, parts = as_object(error.get("metadata")), [message], [error]
        # A router passes on the upstream provider's error as a string.
        if raw := as_text(metadata.get("raw")):
            _, wrapped, inner = _unwrap(raw)
            messages.append(inner)
            parts.append(wrapped)
        details = [each for part in parts for each in as_objects(part.get("details"))]
        parts += [metadata, *(as_object(part.get(key)) for part in parts for key in ("innererror", "details"))]
        delays = (_DURATION.fullmatch(as_text(each.get("retryDelay"))) for each in details)
        if status < 300:
            code = as_text(error.get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else as_count(error.get("code"))
        self.status = status
        """The HTTP status. For an error inside a 200 response, it is the status given in the body."""
        self.message = ": ".join(filter(None, messages))
        self.words = " ".join(each[:_MESSAGE_LIMIT] for each in messages).lower()
        self.codes = {as_text(part.get(key)).lower() for part in parts for key in _CODES}
        self.error_type = next(filter(None, (as_text(part.get("error_type")) for part in (metadata, error, outer))), "")
        self.parameter = next(filter(None, (as_text(part.get("param")) for part in parts)), "")
        self.quotas = [as_text(one.get("quotaId")) for each in details for one in as_objects(each.get("violations"))]
        """The names of the quotas that were exceeded."""
        self.delay = next((float(found[1]) / (1000 if found[2] else 1) for found in delays if found), None)
        self.is_json = bool(outer)


def _unwrap(text: str) -> tuple[Json, Json, str]:
    """Returns the whole JSON object, the error object in it, and the error's message."""
    body = parse(text)
    outer = as_object(body) or next(iter(as_objects(body)), {})
    error = as_object(error_in(outer)) or outer
    message = (
        as_text(error.get("message"))
        or as_text(error_in(outer))
        or as_text(outer.get("detail"))
        or "; ".join(f"{item.get('loc')}: {item.get('msg')}" for item in as_objects(outer.get("detail")))
        # A body with a model's output in it must not be read as the provider's message.
        or ("" if "choices" in outer or "output" in outer else text)
    )
    return outer, error, " ".join(_QUOTED_REQUEST.split(message, maxsplit=1)[0].split())


def classify(status: int, text: str) -> Failure:
    """Classifies an error by its status and body. The status is 200 if a proxy wrapped the error in a success."""
    said = _Complaint(status, text)
    cure = next((cure for sign, cure in _CURES.items() if re.search(sign, said.words)), "")
    cause = Cause.SETUP if cure else _cause(said)
    return Failure(cause, f"HTTP {status}: {said.message or 'no explanation'}", said.parameter, said.delay, cure)


def _cause(said: _Complaint) -> Cause:
    status, codes, words = said.status, said.codes, said.words
    if "in_flight_budget_exhausted" in codes:
        return Cause.RATE_LIMIT
    if _SUSPENDED.search(words):
        return Cause.SUSPENDED
    if status == 402 or any(map(_QUOTA_CODE.fullmatch, codes)) or _QUOTA.search(words):
        return Cause.QUOTA
    if any(map(_DAILY.search, said.quotas)):
        return Cause.QUOTA
    if status == 401 or codes & _KEY_CODES or _KEY.search(words):
        return Cause.KEY
    if (typed := _TYPED.get(said.error_type)) and typed is not Cause.REJECTED:
        return typed
    if any(map(_FILTER_CODE.fullmatch, codes)) or (said.is_json and _FILTER.search(words)):
        return Cause.FILTER
    if status in (429, 529) or codes & {"rate_limit_exceeded", "rate_limit_error", "overloaded_error"}:
        return Cause.RATE_LIMIT
    if codes & _OVERFLOW_CODES or _OVERFLOW.search(words):
        return Cause.OVERFLOW
    if status in (404, 405) or 300 <= status < 400 or "model_not_found" in codes or _NO_MODEL.search(words):
        return Cause.NOT_FOUND
    # A 403 that is not JSON comes from a web firewall that rejects only this prompt.
    if status == 403 and said.is_json:
        return Cause.KEY if _ABOUT_ACCESS.search(words) else Cause.FORBIDDEN
    # llama.cpp reports these two errors with status 500.
    if typed or NO_SYSTEM_ROLE.search(words) or NO_STREAMING.search(words):
        return Cause.REJECTED
    # Groq reports a tool call that it could not parse with status 400, but a retry may produce a valid one.
    if status in (408, 409) or not 400 <= status < 500 or "tool_use_failed" in codes:
        return Cause.TRANSIENT
    return Cause.REJECTED


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Returns the seconds that the server asks us to wait, or None if no header gives a valid time."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit) and seconds >= 0:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        # Use the server's clock if it sends a date, since ours may differ.
        now = _moment(headers["date"]) if "date" in headers else datetime.now(UTC)
        return max(0.0, (_moment(headers["retry-after"]) - now).total_seconds())
    return None


def _moment(text: str) -> datetime:
    moment = parsedate_to_datetime(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
