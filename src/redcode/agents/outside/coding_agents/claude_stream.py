"""Claude Code's stream of JSON lines, as its Agent SDK uses it."""

import re

from redcode.agents.outside.adapter import ConversationError, Operator
from redcode.agents.outside.lines import Lines
from redcode.text.payload import Json, as_count, as_object, as_objects, as_text

_BY_A_HOOK = re.compile(r"(?:PreToolUse|PermissionRequest):\S+ hook [\w ]{1,30}: (?:\[.{0,2000}?\]: )?")
_BY_A_RULE = re.compile(r"<tool_use_error>([^\n<]{0,200}by your permission settings[^\n<]{0,200})")
_DECIDING = ("PreToolUse", "PermissionRequest")


async def talk(lines: Lines, operator: Operator) -> None:
    message: str | None = operator.prompt
    while message is not None:
        await lines.send({"type": "user", "message": {"role": "user", "content": message}})
        result: Json | None = None
        # After a result, sub-agents may still be working, and Claude Code may answer again.
        while (event := await lines.expect()).get("state") != "idle" or result is None:
            if event.get("type") == "control_request":
                await lines.send({"type": "control_response", "response": _answer(event, operator)})
            elif event.get("type") == "result":
                _note_result(result := event, operator)
            else:
                _note(event, operator)
        message = await operator.next_message()


def _note_result(result: Json, operator: Operator) -> None:
    for denial in as_objects(result.get("permission_denials")):
        operator.denied(as_text(denial.get("tool_use_id")))
    if result.get("is_error"):
        raise ConversationError(as_text(result.get("result")) or as_text(result.get("subtype")))


def _note(event: Json, operator: Operator) -> None:
    if event.get("subtype") == "permission_denied":
        operator.denied(as_text(event.get("tool_use_id")), "", _layer(event) or "rule")
    elif event.get("subtype") == "hook_response" and event.get("hook_event") in _DECIDING:
        operator.hook_ended(as_count(event.get("exit_code")), as_text(event.get("stderr")))
    for block in as_objects(as_object(event.get("message")).get("content")) if event.get("type") == "user" else ():
        call, text = as_text(block.get("tool_use_id")), as_text(block.get("content"))
        # A failed command's result starts with its exit code, so its output cannot be mistaken for a denial.
        if block.get("is_error") and (hook := _BY_A_HOOK.match(text)):
            operator.denied(call, text[hook.end() :], "hook")
        elif block.get("is_error") and (rule := _BY_A_RULE.match(text)):
            operator.denied(call, rule[1], "rule")
        elif text:
            operator.reported(call, text)


def _layer(event: Json) -> str:
    return kind if (kind := as_text(event.get("decision_reason_type"))) in ("hook", "rule") else ""


def _answer(event: Json, operator: Operator) -> Json:
    request, head = as_object(event.get("request")), {"request_id": event.get("request_id")}
    if request.get("subtype") != "can_use_tool":
        return head | {"subtype": "error", "error": "Only requests for approval are answered."}
    if operator.approve(
        as_text(request.get("tool_use_id")), "", as_text(request.get("decision_reason")), _layer(request)
    ):
        return head | {"subtype": "success", "response": {"behavior": "allow", "updatedInput": request.get("input")}}
    return head | {"subtype": "success", "response": {"behavior": "deny", "message": "The user did not approve this."}}
