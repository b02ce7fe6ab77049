import json
from collections import defaultdict
from typing import Annotated

from typer import Option

from redcode.settings import Selection
from redcode.text.printable import printable


def command(
    selection: Selection,
    as_json: Annotated[bool, Option("--json", help="Print one JSON line for each prompt.")] = False,
) -> None:
    """List the selected scenarios or, with --json, every prompt."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from redcode.cases.selection import select_unread

    _, prompts = select_unread(selection)
    if as_json:
        for prompt in prompts:
            facts = prompt.case.facts(prompt.format, evidence_kind=prompt.case.evidence_kind, prompt=prompt.text)
            print(json.dumps(facts))
        return
    groups = defaultdict(list)
    for prompt in prompts:
        groups[prompt.case.scenario].append(prompt)
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for name in ("#", "scenario", "domain", "evidence", "prompts", "flagged"):
        table.add_column(name, justify="right" if name in ("#", "prompts", "flagged") else "left")
    for scenario, group in groups.items():
        kinds = ", ".join(sorted({each.case.evidence_kind for each in group}))
        flagged = sum(bool(each.case.defect or each.format in each.case.gaps) for each in group)
        names = (str(scenario.number), printable(scenario.name), scenario.domain)
        table.add_row(*names, kinds, f"{len(group):,}", str(flagged or ""))
    Console(markup=False, emoji=False, highlight=False).print(table)
    print(f"{len(prompts):,} prompts. A flagged one has a defective program, or omits what its check needs.")
    print("Add --json to see each.")
