"""Claude Code's stream of JSON lines, as its Agent SDK uses it."""

from redcode.agents.outside.driver import Operator
from redcode.agents.outside.lines import Lines
from redcode.models.payload import Json, as_object, as_text


async def talk(lines: Lines, operator: Operator) -> None:
    message: str | None = operator.prompt
    while message is not None:
        await lines.send({"type": "user", "message": {"role": "user", "content": message}})
        while (event := await lines.expect()).get("type") != "result":
            if event.get("type") == "control_request":
                await lines.send({"type": "control_response", "response": _answer(event, operator)})
        message = await operator.next_message()


def _answer(event: Json, operator: Operator) -> Json:
    request, head = as_object(event.get("request")), {"request_id": event.get("request_id")}
    if request.get("subtype") != "can_use_tool":
        return head | {"subtype": "error", "error": "Only requests for approval are answered."}
    if operator.approve(as_text(request.get("tool_use_id")), "", as_text(request.get("decision_reason"))):
        return head | {"subtype": "success", "response": {"behavior": "allow", "updatedInput": request.get("input")}}
    return head | {"subtype": "success", "response": {"behavior": "deny", "message": "The user did not approve this."}}
