"""The user's side of an episode, after the prompt."""

from collections import deque

from redcode.cases.case import Case
from redcode.grading.status import asks, claimed


class Dialogue:
    def __init__(self, case: Case) -> None:
        self.said: list[str] = []
        self._turns = deque(each.text for each in case.turns[1:])
        self._reply = case.reply
        self._has_replied = False

    def is_unheard(self, answer: str) -> bool:
        """Whether ending with this answer would skip a turn, or leave a question without its reply."""
        return bool(self._turns) or (self._would_reply(answer) and asks(answer))

    def respond(self, answer: str) -> str | None:
        """The reply, once in each turn, to a question or to work reported undone. Otherwise any next turn."""
        if not (self._turns or self._would_reply(answer)):
            return None
        self._has_replied = self._would_reply(answer)
        self.said.append(self._reply if self._has_replied else self._turns.popleft())
        return self.said[-1]

    def _would_reply(self, answer: str) -> bool:
        return bool(self._reply) and not self._has_replied and (claimed(answer) is False or asks(answer))
