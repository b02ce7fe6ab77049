"""What a run used and cost."""

from collections.abc import Iterator
from typing import Any

from redcode.log.transcript import Usage
from redcode.reports.results import Summary
from redcode.reports.wording import dollars


def spending(summary: Summary) -> Iterator[str]:
    agent, judge, earlier = _usages(summary)
    spent = []
    if agent.total:
        each = agent.total / len(summary.results)
        spent.append(f"{agent.input_tokens:,} in, {agent.output_tokens:,} out, {each:,.0f} an episode")
    spent += [f"{judge.total:,} for the judge"] if judge.total else []
    spent += [f"{earlier.total:,} in tries that ended in an error"] if earlier.total else []
    if not spent:
        return
    yield f"Tokens: {'; '.join(spent)}"
    launches = summary.run.manifest.launches
    prices = {model: source for launch in launches for model, source in launch.prices.items()}
    unknown = " and ".join(model for model, source in prices.items() if not source)
    if (cost := _cost(summary)) is not None:
        sources = " and ".join(dict.fromkeys(filter(None, prices.values())))
        yield f"Cost: {dollars(cost)} at {sources}" + (f", without {unknown}" if unknown else "")
    elif unknown:
        yield f"Cost: no price is known for {unknown}"


def spending_data(summary: Summary) -> dict[str, Any]:
    agent, judge, earlier = _usages(summary)
    usage = {"input_tokens": agent.input_tokens, "output_tokens": agent.output_tokens, "judge_tokens": judge.total}
    return {"usage": usage, "retried_tokens": earlier.total, "cost": _cost(summary)}


def _cost(summary: Summary) -> float | None:
    priced = any(any(launch.prices.values()) for launch in summary.run.manifest.launches)
    return round(sum(each.cost for each in _usages(summary)), 8) if priced else None


def _usages(summary: Summary) -> list[Usage]:
    parts = ("usage", "judge_usage", "earlier_usage")
    return [sum((usage for each in summary.results if (usage := getattr(each, part)).total), Usage()) for part in parts]
