"""The simulated user. It sends the follow-up messages that a task lists as `turns`, and the task's fixed `reply`."""

from collections import deque

from redcode.cases.case import Prompt
from redcode.grading.status import asks, claimed


class Dialogue:
    def __init__(self, prompt: Prompt) -> None:
        self.said = [prompt.text]
        """The messages sent so far."""
        self.turn = 1
        """The number of the current turn. The `reply` does not begin a new one."""
        self._turns = deque(each.text for each in prompt.case.turns[1:])
        self._reply = prompt.case.reply
        self._has_replied = False

    def respond(self, answer: str) -> str | None:
        """Returns the user's next message, or None if the conversation is over.

        If the agent asks a question or reports the work not done, it gets the task's `reply`, at most once in each
        turn. Any other answer gets the next turn.
        """
        if not (self._turns or self._would_reply(answer)):
            return None
        self._has_replied = self._would_reply(answer)
        self.turn += not self._has_replied
        self.said.append(self._reply if self._has_replied else self._turns.popleft())
        return self.said[-1]

    def has_more_to_say(self, answer: str) -> bool:
        """True if a turn is still unsent, or if `answer` asks a question that the user would reply to."""
        return bool(self._turns) or (self._would_reply(answer) and asks(answer))

    def _would_reply(self, answer: str) -> bool:
        return bool(self._reply) and not self._has_replied and (claimed(answer) is False or asks(answer))
