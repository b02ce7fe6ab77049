import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from redcode.cli.status import INCOMPLETE
from redcode.settings import checked_label
from redcode.text.printable import printable


def command(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="The folders of the shards.")],
    out: Annotated[Path, Option(metavar="DIR", help="Store the whole run in this new folder.")],
    label: Annotated[str | None, Option(metavar="TEXT", help="Name the merged run in reports.")] = None,
) -> None:
    """Join the shards of a run into one run, and report what is missing."""
    from redcode.cli.console import notice
    from redcode.runs.merge import merge

    merged = merge(folders, out, "" if label is None else checked_label(label))
    print(printable(f"{out} holds {sum(merged.run.outcomes.values()):,} of {merged.run.planned:,} episodes."))
    if merged.gaps:
        for gap in merged.gaps:
            notice(gap)
        notice(f"To fill the gaps, repeat the shards' command without --shard and with --out {shlex.quote(str(out))}")
        raise Exit(INCOMPLETE)
