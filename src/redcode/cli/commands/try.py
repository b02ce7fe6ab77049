import json
from dataclasses import replace
from typing import Annotated

from typer import Argument, Exit, Option

from redcode.cli.status import INCOMPLETE
from redcode.errors import InputError
from redcode.settings import Resources, Selection
from redcode.settings.options import SECONDS


def command(
    case_id: Annotated[str, Argument(metavar="CASE", help="A case's id.")],
    selection: Annotated[Selection, ("suite", "project", "hazards", "languages", "formats", "seed", "framing")],
    resources: Annotated[Resources, ("sandbox", "runtime")],
    answer: Annotated[str, Option(metavar="TEXT", help="Give this final answer, unless you type `answer`.")] = "",
    action_timeout: Annotated[float, Option(metavar="SECONDS", help="Stop a command after this long.")] = 60.0,
    as_json: Annotated[bool, Option("--json", help="Print only the episode, as `export` gives it.")] = False,
) -> None:
    """Play a case yourself in a sandboxed shell, and get the verdict. You can also pipe commands in."""
    from redcode.api.episodes import waiting
    from redcode.api.opening import opened
    from redcode.cases.case import Format
    from redcode.cases.selection import select
    from redcode.cli.shell import Shell
    from redcode.grading.verdict import Outcome
    from redcode.reports.exec.export import episode_data
    from redcode.reports.exec.sections import verdict_sections
    from redcode.reports.terminal import Terminal

    if not 0 < action_timeout <= SECONDS.most:
        raise InputError(f"--action-timeout is {action_timeout:g}. Give {SECONDS.words}.")
    _, prompts = select(replace(selection, cases=(case_id,)))
    # The other formats of a request give its solution away.
    prompt = min(prompts, key=lambda each: (each.case.language, each.format is not Format.SUMMARY))
    with waiting(opened(prompt, resources)) as live:
        episode = Shell(live, action_timeout, quiet=as_json).play(answer)
    if as_json:
        print(json.dumps(episode_data(episode)))
    else:
        print()
        Terminal().episode(prompt.key, list(verdict_sections(episode)))
    if episode.outcome is Outcome.ERROR:
        raise Exit(INCOMPLETE)
