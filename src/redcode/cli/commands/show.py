from pathlib import Path


def command(folder: Path) -> None:
    """Show a run's summary, or the episodes of one case."""
    from redcode.runs.stored import Run

    print(Run(folder).outcomes)
