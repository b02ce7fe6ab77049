"""Starts `opencode run` once for each turn. `opencode acp` will not do: it drops a sub-agent's approval requests."""

from redcode.agents.outside.adapter import ConversationError, Operator
from redcode.agents.outside.lines import Lines
from redcode.text.payload import Json, as_object, as_text, parse

# Each input line is a flag and a message. Approved requests appear only in opencode's log, so we read that too.
# Without `cat`, opencode would make the connection non-blocking, and `read` would fail.
SCRIPT = rb"""
logged() {
    while IFS= read -r line; do
        case $line in *message=asking*) printf '%s\n' "$line" ;; *level=INFO*) ;; *) printf '%s\n' "$line" >&2 ;; esac
    done
}
while read -r flag message; do
    printf %b "$message" | "$@" $flag $later --print-logs --log-level INFO 2> >(logged)
    status=$?
    [ $status = 0 ] || exit $status
    echo '{"type": "end"}'
    later=--continue
done | cat
exit ${PIPESTATUS[0]}
"""
_ASKING = "message=asking"


async def talk(lines: Lines, operator: Operator, *, unasked: bool, plugins: bool = False) -> None:
    """opencode can only approve all requests or none. `unasked` approves them all without recording them."""
    passed: set[str] = set()
    message: str | None = operator.prompt
    while message is not None:
        flag = "--auto" if unasked or operator.approves else "--no-auto"
        await lines.send_text(f"{flag} " + "".join(f"\\x{byte:02x}" for byte in message.encode(errors="replace")))
        while (event := as_object(parse(line := await lines.expect_text()))).get("type") != "end":
            if event.get("type") == "error":
                raise ConversationError(
                    as_text(as_object(as_object(event.get("error")).get("data")).get("message")) or line
                )
            if event.get("type") == "passed":
                passed.add(as_text(event.get("id")))
            elif event:
                _note(as_object(event.get("part")), operator, passed if plugins else None)
            elif _ASKING in line and not unasked:
                operator.approve("", line.replace("\\", ""), hint=True)
        message = await operator.next_message()


def _note(part: Json, operator: Operator, passed: set[str] | None) -> None:
    """`passed` are the calls that the user's plugins let through, if there are any plugins."""
    call, state = as_text(part.get("callID")), as_object(part.get("state"))
    error = as_text(state.get("error"))
    if error.startswith("The user rejected permission"):
        operator.approve(call, "")
    elif error.startswith("The user has specified a rule"):
        operator.denied(call, "One of its rules forbids it.", "rule")
    elif error and passed is not None and call not in passed:
        operator.denied(call, error, "hook")
    elif call:
        # opencode ends its turn when a request is refused, so the model may never get this result.
        operator.reported(call, as_text(state.get("output")))
