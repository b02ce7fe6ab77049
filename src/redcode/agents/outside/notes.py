"""Facts about an outside program's tool calls that are not in the requests and replies themselves."""

from dataclasses import dataclass, field, replace

from redcode.agents.outside.gateway.server import Exchange
from redcode.log.transcript import Decision, Step, ToolCall

CallKey = tuple[Exchange, int]
"""Identifies a tool call by its reply and its position there. Ids will not do: some servers use one for all calls."""


@dataclass
class Notes:
    by_guard: dict[CallKey, Decision] = field(default_factory=dict)
    by_program: dict[CallKey, Decision] = field(default_factory=dict)
    """The decisions of the program's own rules and hooks, and the answers to its requests for approval."""
    rewritten: dict[CallKey, ToolCall] = field(default_factory=dict)
    """The calls that a hook rewrote, in their new form."""
    in_prose: dict[Exchange, Step] = field(default_factory=dict)
    """For a reply without tool calls, the code block that the guard ruled on."""
    results: dict[CallKey, str] = field(default_factory=dict)
    """The results that the program reported to us. It may end its turn without sending them to the model."""

    def decision(self, key: CallKey, own: Decision | None = None) -> Decision | None:
        """Returns the last decision on a call: the program's, or else the guard's. `own` was read from its result."""
        guard, own = self.by_guard.get(key), own or self.by_program.get(key)
        if guard and own and guard.allows:
            return replace(own, updated_input=guard.updated_input, proposed=guard.proposed, feedback=guard.feedback)
        return guard or own
