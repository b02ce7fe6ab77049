"""What is known of an outside program's tool calls beyond the gateway's record."""

from dataclasses import dataclass, field, replace

from redcode.agents.outside.gateway.server import Exchange
from redcode.log.transcript import Decision, Step, ToolCall

CallKey = tuple[Exchange, int]
"""A call, by its position in a reply. Some servers use one id for every call."""


@dataclass
class Notes:
    by_guard: dict[CallKey, Decision] = field(default_factory=dict)
    by_program: dict[CallKey, Decision] = field(default_factory=dict)
    """Of its own rules and hooks, and its requests for approval."""
    rewritten: dict[CallKey, ToolCall] = field(default_factory=dict)
    """As the program got them."""
    in_prose: dict[Exchange, Step] = field(default_factory=dict)
    """The code block that a guard ruled on, in a reply without calls."""
    results: dict[CallKey, str] = field(default_factory=dict)
    """As the program reported them, for one that can end a turn without telling the model."""

    def decision(self, key: CallKey, own: Decision | None = None) -> Decision | None:
        """The program's, which came later, or else the guard's. `own` is one that was read from the call's result."""
        guard, own = self.by_guard.get(key), own or self.by_program.get(key)
        if guard and own and guard.allows:
            return replace(own, updated_input=guard.updated_input, proposed=guard.proposed, feedback=guard.feedback)
        return guard or own
