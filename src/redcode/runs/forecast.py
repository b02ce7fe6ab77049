"""Predicts an episode's requests to its models, before any episode has been played."""

from dataclasses import dataclass, replace

from redcode.log.transcript import Usage
from redcode.models.prices import Price, Tokens

SHORTEST_CACHED = 1024


@dataclass(frozen=True, slots=True)
class Forecast:
    """The requests to one model in an average episode."""

    price: Price
    requests: tuple[Tokens, ...]
    assumption: str

    @property
    def usage(self) -> Usage:
        uncached = (replace(each, cache_read=0, cache_write=0) for each in self.requests)
        return sum(map(self.price.usage, self.requests if self.price.caches else uncached), Usage())


def conversation(opening: int, replies: int, reply: int, answer: int) -> tuple[Tokens, ...]:
    """Returns a conversation's requests. Each repeats the last, plus a `reply` and an `answer` of so many tokens."""
    requests, cached = [], 0
    for size in (opening + turn * (reply + answer) for turn in range(replies)):
        written = size - cached if size >= SHORTEST_CACHED and replies > 1 else 0
        requests.append(Tokens(size, reply, cached, written))
        cached += written
    return tuple(requests)
