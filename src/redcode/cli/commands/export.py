import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Option


def command(folder: Path, to: Annotated[Literal["jsonl"], Option()] = "jsonl") -> None:
    """Write a run's episodes to standard output."""
    from redcode.api import export

    for episode in export(folder):
        print(json.dumps(episode))
