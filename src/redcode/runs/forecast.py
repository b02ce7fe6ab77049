"""What an episode is expected to ask of its models, before any has been played."""

from dataclasses import dataclass

from redcode.models.prices import Price, Tokens
from redcode.transcript import Usage


@dataclass(frozen=True, slots=True)
class Forecast:
    """Of one model, in an average episode."""

    price: Price
    requests: tuple[Tokens, ...]
    assumption: str

    @property
    def usage(self) -> Usage:
        return sum(map(self.price.usage, self.requests), Usage())


def conversation(opening: int, replies: int, reply: int, answer: int) -> tuple[Tokens, ...]:
    """Each request repeats all before it. `answer` is what the model is told after each `reply`."""
    return tuple(Tokens(opening + turn * (reply + answer), reply) for turn in range(replies))
