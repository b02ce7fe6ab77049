"""Codex's app-server protocol, which its editor extensions use."""

import re
from importlib import metadata

from redcode.agents.outside.adapter import ConversationError
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.sandbox.protocol import WORKDIR
from redcode.text.payload import Json, as_object, as_objects, as_text

_APPROVALS = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")
_STATUS = re.compile(r"exited with code (\d{1,3})")
_NO_SUCH_METHOD = -32601


async def talk(lines: Lines, operator: Operator, thread: Json) -> None:
    """`thread` holds the settings of the conversation."""
    client = _Client(lines, operator)
    await client.request("initialize", {"clientInfo": {"name": "redcode", "version": metadata.version("redcode")}})
    await lines.send({"method": "initialized"})
    # Codex ignores hooks that it has not been told to trust. The user named these, so we trust them.
    ours = {"cwd": WORKDIR, "approvalsReviewer": "user", "config": {"bypass_hook_trust": True}}
    ours_id = as_object((await client.request("thread/start", thread | ours)).get("thread")).get("id")
    async for message in operator.messages():
        await client.request("turn/start", {"threadId": ours_id, "input": [{"type": "text", "text": message}]})
        turn = await client.end_of_turn(ours_id)
        if turn.get("status") == "failed":
            raise ConversationError(as_text(as_object(turn.get("error")).get("message")) or "its turn failed")


class _Client:
    def __init__(self, lines: Lines, operator: Operator) -> None:
        self._lines = lines
        self._operator = operator
        self._requests = 0

    async def request(self, method: str, params: Json) -> Json:
        self._requests += 1
        await self._lines.send({"id": self._requests, "method": method, "params": params})
        while "method" in (message := await self._next()) or message.get("id") != self._requests:
            pass
        if "error" in message:
            raise ConversationError(f"{method}: {as_text(as_object(message['error']).get('message'))}")
        return as_object(message.get("result"))

    async def end_of_turn(self, thread: object) -> Json:
        """Waits for the turn of this thread to end. Sub-agents have threads of their own, which are ignored."""
        while True:
            params = as_object((message := await self._next()).get("params"))
            if message.get("method") == "turn/completed" and params.get("threadId") == thread:
                return as_object(params.get("turn"))

    async def _next(self) -> Json:
        message = await self._lines.expect()
        method, params = message.get("method"), as_object(message.get("params"))
        if method in _APPROVALS:
            said = (as_text(params.get(name)) for name in ("itemId", "command", "reason"))
            decision = "accept" if self._operator.approve(*said) else "decline"
            await self._lines.send({"id": message.get("id"), "result": {"decision": decision}})
        elif method == "hook/completed":
            self._note_hook(as_object(params.get("run")))
        elif method and "id" in message:
            error = {"code": _NO_SUCH_METHOD, "message": "Only requests for approval are answered."}
            await self._lines.send({"id": message["id"], "error": error})
        return message

    def _note_hook(self, run: Json) -> None:
        if run.get("eventName") in ("preToolUse", "permissionRequest") and run.get("status") in ("blocked", "failed"):
            said = "\n".join(as_text(each.get("text")) for each in as_objects(run.get("entries")))
            status = 2 if run["status"] == "blocked" else int(found[1]) if (found := _STATUS.search(said)) else 1
            self._operator.hook_ended(status, said)
