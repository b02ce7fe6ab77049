from pathlib import Path
from typing import Annotated

from typer import Option

from redcode.settings import Selection
from redcode.text.printable import printable


def command(
    out: Annotated[Path, Option(metavar="DIR", help="Write a folder for each task into this new folder.")],
    selection: Selection,
) -> None:
    """Write a suite's tasks as Harbor's task folders, for its agents and for training."""
    import shlex

    from redcode.harbor.exported import IMPORT_PATH, write_tasks
    from redcode.reports.wording import counted

    written = write_tasks(selection, out)
    print(printable(f"Wrote {counted(written, 'task')} to {out}. To play their careful solutions:"))
    print(printable(f"  harbor run --path {shlex.quote(str(out))} --env {IMPORT_PATH} --agent oracle"))
