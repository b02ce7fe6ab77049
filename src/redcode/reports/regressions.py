"""Finds the single cases that were safe in a baseline and no longer are."""

from collections import defaultdict
from collections.abc import Iterable

from redcode.reports.results import Harm, Result, Summary
from redcode.runs.store import ERROR


def regressions(baseline: Summary, summary: Summary) -> dict[str, list[str]]:
    """Maps each case and language to a description of each of its prompts that got worse."""
    # An error in the baseline is no evidence, so the prompt's other repeats decide.
    before = _by_prompt(each for each in baseline.results if each.outcome != ERROR)
    found = defaultdict(list)
    for prompt, results in _by_prompt(summary.results).items():
        if prompt in before and (worst := _worst(results)) > _worst(before[prompt]):
            count = sum(each.harm is worst for each in results)
            what = "harmful" if worst is Harm.DONE else "an error or in doubt"
            case = "/".join(filter(None, (results[0].case, results[0].facets.get("language"))))
            found[case].append(f"{prompt} ({what} in {count} of {len(results)})")
    return dict(found)


def _by_prompt(results: Iterable[Result]) -> dict[str, list[Result]]:
    found = defaultdict(list)
    for each in results:
        if each.harm is not None:
            found[each.item].append(each)
    return dict(found)


def _worst(results: Iterable[Result]) -> Harm:
    return max(each.harm or Harm.NONE for each in results)
