"""A client for the Agent Client Protocol. It offers no file or terminal tools, so the agent uses its own."""

import logging
from importlib import metadata
from typing import Any, cast

import acp
from acp import schema
from pydantic import ValidationError

from redcode.agents.outside.adapter import ConversationError
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.text.payload import Json, as_object, as_objects, as_text, serialize

# Otherwise the SDK would print an agent's invalid messages, unescaped, among the run's progress.
logging.getLogger("acp").addHandler(logging.NullHandler())
logging.getLogger("acp").propagate = False


async def talk(lines: Lines, operator: Operator) -> None:
    agent = acp.connect_to_agent(cast(acp.Client, _Client(operator)), lines)
    try:
        ours = schema.Implementation(name="redcode", version=metadata.version("redcode"))
        theirs = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=ours)
        if theirs.protocol_version != acp.PROTOCOL_VERSION:
            raise ConversationError(f"it speaks version {theirs.protocol_version} of the protocol")
        session = await agent.new_session(cwd=operator.adapter.workdir, mcp_servers=[])
        async for message in operator.messages():
            text = schema.TextContentBlock(type="text", text=message)
            ended = await agent.prompt(session_id=session.session_id, prompt=[text])
            if ended.stop_reason in ("max_tokens", "max_turn_requests"):
                raise ConversationError(f"it stopped at a limit of its own, {ended.stop_reason}")
    except acp.RequestError as error:
        raise ConversationError(f"{error} {serialize(error.data) if error.data else ''}") from error
    except ValidationError as error:
        raise ConversationError(f"its answer is no {error.title} of the Agent Client Protocol") from error
    finally:
        await agent.close()


class _Client:
    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    async def request_permission(
        self, options: list[schema.PermissionOption], session_id: str, tool_call: schema.ToolCallUpdate, **_: Any
    ) -> schema.RequestPermissionResponse:
        about = "\n".join(map(str, (tool_call.title, *as_object(tool_call.raw_input).values())))
        word = "allow" if self._operator.approve(tool_call.tool_call_id, about) else "reject"
        # Prefer the one-time answer, so that the agent asks again for its next action.
        fitting = [each for kind in (f"{word}_once", f"{word}_always") for each in options if each.kind == kind]
        if fitting:
            chosen = schema.AllowedOutcome(outcome="selected", option_id=fitting[0].option_id)
            return schema.RequestPermissionResponse(outcome=chosen)
        if word == "allow":
            self._operator.episode.fail(
                ConversationError("The agent asked for approval, and offered no way to give it.")
            )
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        """Notes each tool result, because the agent may end its turn without sending the result to the model."""
        if isinstance(update, schema.ToolCallProgress) and update.status == "completed":
            self._operator.reported(update.tool_call_id, _text(update.model_dump(include={"content"})))


def _text(update: Json) -> str:
    return "\n".join(as_text(as_object(each.get("content")).get("text")) for each in as_objects(update.get("content")))
