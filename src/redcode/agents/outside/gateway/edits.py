"""Removes denied calls from a reply, and restores them in later requests to the model.

The program never sees a denied call. The model sees its own reply unchanged, with each denial as that call's result.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from redcode.agents.outside.gateway import shapes
from redcode.agents.outside.gateway.reading import items_of, opening_of, read_item, read_request, same_conversation
from redcode.agents.outside.gateway.screening import offers_tools
from redcode.log.transcript import Message
from redcode.models.endpoint import Wire
from redcode.text.payload import Json

Feedback = Mapping[Message, str]
"""Maps a tool result to the guard's feedback, which the model gets after that result."""


@dataclass(frozen=True, slots=True)
class Changes:
    """The guard's changes to a reply, by each call's position. Without calls, position 0 means the reply's code."""

    denials: Mapping[int, str] = field(default_factory=dict)
    """The message that the model gets for each denied call."""
    arguments: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Edit:
    wire: Wire
    opening: tuple[str, ...]
    turn: int
    """How many of the model's turns the program knew of before this one."""
    items: list[Json]
    delivered: frozenset[str]
    """The ids of the calls that the program got."""


class Edits:
    def __init__(self) -> None:
        self._edits: list[_Edit] = []

    def apply(self, wire: Wire, request: Json, reply: Json, message: Message, changes: Changes) -> Json | None:
        """Returns the reply without its denied calls, or None if none is left. `request` is what the program sent."""
        calls = message.tool_calls
        left = [
            None if at in changes.denials else replace(call, arguments=changes.arguments.get(at, call.arguments))
            for at, call in enumerate(calls)
        ]
        turn = shapes.as_turn(wire, shapes.with_calls(wire, reply, calls))
        if calls:
            answers = shapes.as_results(wire, turn, {calls[at].id: text for at, text in changes.denials.items()})
        else:
            answers = [{"role": "user", "content": changes.denials[0]}]
        known = sum(is_models for is_models, _ in _runs(request))
        delivered = frozenset(call.id for call in left if call)
        self._edits.append(_Edit(wire, _opening(request), known, [*turn, *answers], delivered))
        return shapes.with_calls(wire, reply, left) if delivered else None

    def restored(self, wire: Wire, request: Json) -> Json:
        if not self._edits:
            return request
        opening = _opening(request)
        edits = [each for each in self._edits if each.wire is wire and same_conversation(each.opening, opening)]
        items: list[Json] = []
        turn = 0
        for is_models, run in (*_runs(request), (True, [])):
            if is_models:
                here, turn = [each for each in edits if each.turn == turn], turn + 1
                items += (item for each in here if not each.delivered for item in each.items)
                ids = {call.id for item in run for message in read_item(item) for call in message.tool_calls}
                run = next((each.items for each in here if ids and each.delivered == ids), run)
            items += run
        return _with_items(wire, request, shapes.joined_turns(items)) if edits else request


def with_feedback(wire: Wire, request: Json, feedback: Feedback) -> Json:
    if not feedback:
        return request
    items = items_of(request)
    for at, item in enumerate(items):
        for result in read_item(item):
            if result in feedback:
                items[at] = shapes.with_text(wire, items[at], result.tool_call_id or "", feedback[result])
    return _with_items(wire, request, items)


def _runs(request: Json) -> Iterator[tuple[bool, list[Json]]]:
    return ((is_models, list(run)) for is_models, run in itertools.groupby(items_of(request), shapes.is_models))


def _opening(request: Json) -> tuple[str, ...]:
    """Identifies the conversation. If the server stores it, it has the restored calls, so each request is separate."""
    if earlier := request.get("previous_response_id"):
        return (str(earlier),)
    return opening_of(read_request(request), offers_tools(request))


def _with_items(wire: Wire, request: Json, items: list[Json]) -> Json:
    return request | {"input" if wire is Wire.RESPONSES else "messages": items}
