"""What requests cost, or are expected to cost, by the list prices that ship with genai-prices. Nothing is fetched."""

import contextlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from redcode.log.transcript import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

SHORTEST_CACHED = 1024


@dataclass(frozen=True, slots=True)
class Tokens:
    """The tokens of one request. The input includes cache reads and writes, and the output includes thinking."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is cached for an hour, which costs more."""


def rough_tokens(text: str) -> int:
    return len(text) // 4


class Price:
    def __init__(self, name: str, base_url: str | None) -> None:
        """`name` is PROVIDER/NAME."""
        self.name = name
        self._base_url = base_url

    @property
    def source(self) -> str:
        """Names the price list that is used. Empty if no price is known."""
        if not (listed := self._listed):
            return ""
        from genai_prices import __version__

        return f"{listed.provider.name}'s list price of {listed.model.id}, from genai-prices {__version__}"

    @property
    def caches(self) -> bool:
        """Whether prompts are cached. Claude caches only marked text, and only the Messages API has marks."""
        return "claude" not in self.name.lower() or self.name.startswith(("anthropic/", "inspect/anthropic/"))

    def usage(self, tokens: Tokens) -> Usage:
        if not (listed := self._listed):
            return Usage(tokens.input, tokens.output)
        from genai_prices import Usage as Counts

        read = min(tokens.cache_read, tokens.input)
        written = min(tokens.cache_write, tokens.input - read)
        counts = Counts(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=min(tokens.cache_write_1h, written),
        )
        found = listed.model.calc_price(counts, listed.provider, genai_request_timestamp=datetime.now(UTC))
        return Usage(tokens.input, tokens.output, float(found.total_price))

    @cached_property
    def _listed(self) -> "PriceCalculation | None":
        """The price in the server's own list if there is one, or else in the list of the model's maker."""
        import genai_prices

        provider, _, model = self.name.partition("/")
        vendor, _, model = model.partition("/") if provider == "inspect" else ("", "", model)
        nothing = genai_prices.Usage(input_tokens=0, output_tokens=0)
        with contextlib.suppress(LookupError):
            if self._base_url:
                return genai_prices.calc_price(nothing, model, provider_api_url=self._base_url)
        for each in (vendor or None, None):
            with contextlib.suppress(LookupError):
                return genai_prices.calc_price(nothing, model, provider_id=each)
        return None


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
