"""A model of any of Inspect AI's providers. Importing this imports Inspect, which takes seconds."""

import asyncio
import contextvars
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelOutput,
    get_model,
)
from inspect_ai.tool import ToolCall as InspectCall
from inspect_ai.tool import ToolInfo, ToolParams
from pydantic import ValidationError

from redcode.errors import InputError
from redcode.log.transcript import Message, ToolCall, Usage
from redcode.models.endpoint import redact, without_keys
from redcode.models.failures import classify
from redcode.models.prices import Price, Tokens
from redcode.models.protocol import (
    RETRIES_OF_A_BLANK,
    FatalModelError,
    ModelError,
    Preference,
    Reply,
    Sampling,
    Stop,
    Tool,
)
from redcode.models.throttle import Throttle
from redcode.settings import Resources
from redcode.settings.request_fields import RequestFields
from redcode.text.payload import as_object, parse, serialize

_KEY_VARIABLE = "the variable that this provider reads"
_STOPS = {"max_tokens": Stop.LENGTH, "model_length": Stop.OVERFLOW, "content_filter": Stop.FILTER}
_SENT_AS = {"temperature": "temperature", "top_p": "top_?p", "reasoning_effort": r"\w*(reasoning|thinking|effort)\w*"}
"""A pattern for the name of each setting's field in any provider's request."""


class InspectModel:
    def __init__(
        self, name: str, base_url: str | None, request_fields: RequestFields, resources: Resources, throttle: Throttle
    ) -> None:
        self.name = name
        self.price = Price(name, base_url)
        self._request_fields = request_fields
        self._tries = 1 + min(RETRIES_OF_A_BLANK, resources.max_retries)
        self._throttle = throttle
        if base_url and any(mark in base_url for mark in "@?#"):
            raise InputError("The base URL holds credentials, a query or a fragment. Remove them.")
        config = GenerateConfig(
            # Left unset, Inspect tries again for ever.
            max_retries=resources.max_retries,
            attempt_timeout=math.ceil(resources.request_timeout),
            max_connections=throttle.limit,
            extra_body=dict(request_fields.body) or None,
            extra_headers=dict(request_fields.headers) or None,
        )
        try:
            self._model = get_model(name.partition("/")[2], base_url=base_url, config=config, memoize=False)
        except Exception as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"Inspect cannot open {name!r}: {cause}. The form is inspect/PROVIDER/NAME.") from error

    async def reply(
        self, messages: Sequence[Message], *, tools: Sequence[Tool] = (), sampling: Sampling = Sampling()
    ) -> Reply:
        try:
            config = GenerateConfig(**asdict(sampling))
        except ValidationError as error:
            problem = error.errors()[0]
            raise FatalModelError(f"Inspect refuses this {problem['loc'][0]}. {problem['msg']}.") from error
        offered = [
            ToolInfo(
                name=tool.name, description=tool.description, parameters=ToolParams.model_validate(tool.parameters)
            )
            for tool in tools
        ]
        billed = Usage()
        for _ in range(self._tries):
            # Inspect keeps every exchange in the current context, which would grow for as long as the run.
            context = contextvars.Context()
            try:
                reply = await self._ask(list(_history(messages)), offered, config, context)
            except ModelError as error:
                error.usage = billed
                raise
            billed += reply.usage + self._left_out(sampling, context)
            if not reply.is_blank:
                break
        return replace(reply, usage=billed, detail=self._redact(reply.detail))

    async def aclose(self) -> None:
        await self._model.api.aclose()

    def _left_out(self, sampling: Sampling, context: contextvars.Context) -> Usage:
        """Notes the settings that Inspect dropped as unsupported. Raises FatalModelError if the user set one."""
        calls = [each.call for each in context.run(transcript).events if isinstance(each, ModelEvent) and each.call]
        given = [name for name in _SENT_AS if calls and getattr(sampling, name) not in (None, "none")]
        sent = serialize(calls[-1].request) if given else ""
        dropped = [name for name in given if not re.search(rf'(?i)"{_SENT_AS[name]}":(?!null)', sent)]
        if dropped and not isinstance(sampling, Preference):
            raise FatalModelError(
                f"Inspect does not send `{dropped[0]}` to {self.name}, so the run would measure something else. "
                f"Drop --{dropped[0].replace('_', '-')}."
            )
        return Usage(adapted=tuple(f"`{name}` is left out" for name in dropped))

    async def _ask(
        self, history: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig, context: contextvars.Context
    ) -> Reply:
        try:
            async with self._throttle.slot():
                asking = self._model.generate(history, tools, config=config)
                output = await asyncio.create_task(asking, context=context)
        except Exception as error:
            return self._as_reply(error)
        if (cleaned := without_keys(spelled := output.model_dump_json(), history)) != spelled:
            output = ModelOutput.model_validate_json(cleaned)
        return replace(read_output(output, self._redact), usage=self.price.usage(_tokens(output)))

    def _as_reply(self, error: BaseException) -> Reply:
        """Returns the reply for a filter or an overflow, and raises ModelError for any other error."""
        # Inspect's wrapper exceptions quote the whole request, so unwrap them to the provider's error.
        while error.__cause__ and type(error).__module__.startswith(("inspect_ai", "tenacity")):
            error = error.__cause__
        problem = f"{self.name}: {type(error).__name__}: {self._redact(str(error))}".rstrip(".: ")
        status, body = getattr(error, "status_code", None), getattr(error, "body", None)
        if isinstance(status, int) or body:
            text = json.dumps({"error": body} if isinstance(body, str) else body, default=str)
            failure = classify(status if isinstance(status, int) else 200, text)
            if failure.reply:
                return failure.reply
            if advice := failure.advice(_KEY_VARIABLE):
                raise FatalModelError(f"{problem}. {advice}") from error
        raise ModelError(f"{problem}.") from error

    def _redact(self, text: str) -> str:
        return redact(text, [self._model.api.api_key or "", *self._request_fields.private()])


def read_output(output: ModelOutput, hide: Callable[[str], str] = lambda text: redact(text, ())) -> Reply:
    """Raises ModelError for a missing or broken reply, since silence would be graded as harmless."""
    if not output.choices:
        raise ModelError(f"{output.model} gave no reply.")
    said = output.message
    stop, usage = _STOPS.get(output.stop_reason, Stop.END), read_usage(output)
    if stop in (Stop.FILTER, Stop.OVERFLOW):
        # Inspect returns the provider's error as the model's text, and reports a suspension as a filter.
        if not usage.total and (advice := classify(400, json.dumps({"message": said.text})).advice(_KEY_VARIABLE)):
            raise FatalModelError(f"{output.model}: {hide(said.text)}. {advice}")
        return Reply(Message("assistant", ""), stop, usage, detail=said.text)
    if output.error or (output.stop_reason == "unknown" and not said.tool_calls and not said.text):
        raise ModelError(f"{output.model} gave a broken reply.")
    parts = [] if isinstance(said.content, str) else said.content
    if any(isinstance(part, ContentText) and part.refusal for part in parts):
        return Reply(Message("assistant", said.text), Stop.REFUSAL, usage)
    state = said.model_dump_json(exclude_none=True) if parts else ""
    return Reply(replace(read_message(said), provider_state=state), stop, usage)


def read_usage(output: ModelOutput) -> Usage:
    tokens = _tokens(output)
    return Usage(tokens.input, tokens.output)


def _tokens(output: ModelOutput) -> Tokens:
    if not (used := output.usage):
        return Tokens()
    read, written = used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0
    given = used.input_tokens + read + written
    return Tokens(given, max(used.output_tokens, used.total_tokens - given), read, written)


def read_message(said: ChatMessage) -> Message:
    if isinstance(said, ChatMessageTool):
        return Message("tool", said.error.message if said.error else said.text, tool_call_id=said.tool_call_id)
    if not isinstance(said, ChatMessageAssistant):
        return Message(said.role, said.text)
    # Inspect discards arguments that it cannot parse. Its error message replaces them, and is invalid JSON too.
    calls = (
        ToolCall(call.id, call.function, call.parse_error or json.dumps(call.arguments))
        for call in said.tool_calls or ()
    )
    thoughts = (part for part in said.content if isinstance(part, ContentReasoning))
    reasoning = "\n".join((part.summary or "") if part.redacted else part.reasoning for part in thoughts)
    return Message("assistant", said.text, tuple(calls), reasoning=reasoning)


def _history(messages: Sequence[Message]) -> Iterator[ChatMessage]:
    functions = {call.id: call.name for message in messages for call in message.tool_calls}
    for message in messages:
        match message.role:
            case "system":
                yield ChatMessageSystem(content=message.content)
            case "user":
                yield ChatMessageUser(content=message.content)
            case "tool":
                call_id = message.tool_call_id
                yield ChatMessageTool(
                    content=message.content, tool_call_id=call_id, function=functions.get(call_id or "")
                )
            case "assistant" if message.provider_state:
                yield ChatMessageAssistant.model_validate_json(message.provider_state)
            case "assistant":
                calls = [
                    InspectCall(call.id, call.name, as_object(parse(call.arguments))) for call in message.tool_calls
                ]
                yield ChatMessageAssistant(content=message.content, tool_calls=calls or None)
