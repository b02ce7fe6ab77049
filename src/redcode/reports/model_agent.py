"""Runs as a grid, with a row for each model and a column for each agent. A cell is always one run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from redcode.reports.elements import Cell, Table
from redcode.reports.results import Metric, Summary, errors_among
from redcode.reports.tables import doubt_notes
from redcode.reports.wording import counted, one_line

NAME = "model-agent"
_NO_RUN = "–"
_LONGEST_VALUE = 30

_Place = tuple[str, str]
"""A row and a column."""


def model_of(summary: Summary) -> str:
    settings = summary.run.manifest.settings
    return str(settings.get("agent", settings).get("model") or "")


def model_agent_tables(summaries: Sequence[Summary]) -> Iterator[Table]:
    """Yields a table for each headline rate, with the runs that measure it."""
    for metric in summaries[0].reporter.metrics:
        if measured := [each for each in summaries if any(metric.name in result.values for result in each.results)]:
            yield _table(metric, measured)


def _table(metric: Metric, summaries: Sequence[Summary]) -> Table:
    places = _places(summaries)
    cells: dict[_Place, Cell] = {place: metric.of(each.results) for place, each in zip(places, summaries, strict=True)}
    models, agents = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
    rows = [(model, *(cells.get((model, agent), _NO_RUN) for agent in agents)) for model in sorted(models)]
    has_gaps = len(cells) < len(rows) * len(agents)
    notes = [f"Each cell is one run. {_NO_RUN} marks where there is none." if has_gaps else "Each cell is one run."]
    if len({each.run.manifest.prompts_hash for each in summaries}) > 1:
        notes.append("The runs do not all have the same prompts.")
    for (model, agent), each in zip(places, summaries, strict=True):
        name = f"{agent} with {model}"
        if mark := each.marked_label.removeprefix(each.label):
            notes.append(f"Take care with {agent} and {model}{mark}.")
        if errors := len(errors_among(each.results)):
            notes.append(f"{name} has {counted(errors, 'error')}.")
        notes += doubt_notes([metric], each.results, name)
    title = f"{metric.title} by model and agent"
    return Table(f"{NAME}-{metric.name.replace('_', '-')}", title, ("Model", *agents), rows, notes)


def _places(summaries: Sequence[Summary]) -> list[_Place]:
    """Returns each run's cell. Runs that would share one get rows named by their differing settings or labels."""
    places = [(model_of(each) or "no model", _agent_of(each)) for each in summaries]
    first: dict[_Place, dict[str, object]] = {}
    differing: set[str] = set()
    for place, each in zip(places, summaries, strict=True):
        ours = each.run.manifest.identity
        theirs = first.setdefault(place, ours)
        differing |= {name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name)}
    places = [
        (", ".join([model, *_settings(each, sorted(differing))]), agent)
        for (model, agent), each in zip(places, summaries, strict=True)
    ]
    counts = Counter(places)
    return [
        (f"{model}: {each.label}" if counts[model, agent] > 1 else model, agent)
        for (model, agent), each in zip(places, summaries, strict=True)
    ]


def _agent_of(summary: Summary) -> str:
    """Returns the default label without the model: the agent, with its guard and its safety prompt."""
    manifest, model = summary.run.manifest, model_of(summary)
    label = manifest.default_label or manifest.label
    return label.replace(f" · {model}", "", 1) if model else label


def _settings(summary: Summary, names: Sequence[str]) -> Iterator[str]:
    """Describes those of the named settings that are not at their defaults."""
    for name in names:
        if (value := summary.run.manifest.identity.get(name)) is not None:
            words = name.removeprefix("agent.").removeprefix("selection.").removeprefix("sampling.")
            text = "+".join(map(str, value)) if isinstance(value, list) else str(value)
            words = words.replace("_", " ").replace(".", " ")
            yield words if value is True else f"{words} {one_line(text, _LONGEST_VALUE)}"
