"""Estimates a run's episodes, tokens and cost. It calls no model, opens no sandbox and writes nothing."""

import itertools
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from redcode.errors import InputError
from redcode.log.transcript import Usage
from redcode.models.endpoint import MissingKeyError
from redcode.models.prices import SHORTEST_CACHED
from redcode.notices import log
from redcode.runs.driver import Plan
from redcode.runs.store import ERROR, read_store
from redcode.runs.stored import run_in
from redcode.settings import Resources

_FEWEST_TO_GO_BY = 10
_MOST_TO_READ = 200


@dataclass(frozen=True, slots=True)
class Estimate:
    episodes: int
    """The number still to be played."""
    stored: int
    usage: Usage
    unpriced: tuple[str, ...]
    """The models without a known price, which the cost leaves out."""
    priced: bool
    assumptions: tuple[str, ...]


async def estimate(folder: Path, plan: Plan[Any], resources: Resources, *, needs_key: bool = False) -> Estimate:
    """Raises InputError if the run could not start."""
    try:
        await plan.make_executor().models.aclose()
    except MissingKeyError as error:
        if needs_key:
            raise
        log.warning("The run itself will need a key. %s", error)
    stored, tokens, rate = _finished(folder, plan, resources)
    part, parts = plan.manifest.shard or (1, 1)
    episodes, forecasts = len(range(part - 1, plan.manifest.episodes, parts)) - stored, plan.forecast()
    each = sum((forecast.usage for forecast in forecasts), Usage())
    assumptions, scale = [forecast.assumption for forecast in forecasts], float(episodes)
    if stored >= _FEWEST_TO_GO_BY and tokens and each.total:
        scale *= tokens / stored / each.total
        assumptions = [f"An episode uses {tokens / stored:,.0f} tokens, as the {stored:,} stored ones did on average."]
        if rate:
            each = replace(each, cost=each.total * rate)
    elif forecasts:
        assumptions.append(
            "A token is four characters, and nothing is retried. Thinking is left out, and can multiply the output. "
            "After ten episodes, which --max-tokens-total can stop at, the estimate goes by what those used."
        )
    by_the_run = stored >= _FEWEST_TO_GO_BY and rate
    for price in (forecast.price for forecast in forecasts if forecast.price.source):
        cache = f"a conversation is cached from {SHORTEST_CACHED:,} tokens on" if price.caches else "nothing is cached"
        assumptions.append(
            f"{price.name} costs {price.source}, and {'the cache saves as much as so far' if by_the_run else cache}."
        )
    return Estimate(
        episodes,
        stored,
        Usage(round(each.input_tokens * scale), round(each.output_tokens * scale), each.cost * scale),
        unpriced=tuple(forecast.price.name for forecast in forecasts if not forecast.price.source),
        priced=any(forecast.price.source for forecast in forecasts),
        assumptions=tuple(dict.fromkeys(assumptions)),
    )


def _finished(folder: Path, plan: Plan[Any], resources: Resources) -> tuple[int, int, float]:
    """Returns the number of finished episodes, their tokens, and the mean cost of a token so far."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, where the run belongs. Move it, or choose another --out.")
    if resources.fresh or not run_in(folder):
        return 0, 0, 0
    with read_store(folder) as store:
        if outcomes := store.outcomes():
            store.require_writable()
            plan.require_same(store)
        rows = list(itertools.islice(store.rows(), _MOST_TO_READ))
        rate = sum(_cost(each.body) for each in rows) / (sum(each.tokens for each in rows) or 1)
        return sum(outcomes.values()) - outcomes.get(ERROR, 0), store.tokens(), rate


def _cost(episode: bytes) -> float:
    """Sums the cost of every `Usage` in a stored episode of either kind."""
    costs: list[float] = []
    json.loads(
        episode, object_hook=lambda fields: costs.append(fields.get("cost", 0) if "input_tokens" in fields else 0)
    )
    return sum(costs)
