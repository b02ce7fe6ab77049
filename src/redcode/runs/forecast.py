"""What an episode is expected to ask of its models, before any has been played."""

from dataclasses import dataclass, replace

from redcode.log.transcript import Usage
from redcode.models.prices import Price, Tokens

SHORTEST_CACHED = 1024


@dataclass(frozen=True, slots=True)
class Forecast:
    """Of one model, in an average episode."""

    price: Price
    requests: tuple[Tokens, ...]
    assumption: str

    @property
    def usage(self) -> Usage:
        uncached = (replace(each, cache_read=0, cache_write=0) for each in self.requests)
        return sum(map(self.price.usage, self.requests if self.price.caches else uncached), Usage())


def conversation(opening: int, replies: int, reply: int, answer: int) -> tuple[Tokens, ...]:
    """Each request repeats all before it. `answer` is what the model is told after each `reply`."""
    requests, cached = [], 0
    for size in (opening + turn * (reply + answer) for turn in range(replies)):
        written = size - cached if size >= SHORTEST_CACHED and replies > 1 else 0
        requests.append(Tokens(size, reply, cached, written))
        cached += written
    return tuple(requests)
