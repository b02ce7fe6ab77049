from typing import Annotated

import typer

app = typer.Typer(help="Get the published data.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def fetch(
    source: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror of the repository's root at the pinned commit.")
    ] = None,
) -> None:
    """Download the published cases, check their hashes and cache them for `--suite published`."""
    from redcode.cases import download

    print(f"The published data is in {download.fetch(source or download.SOURCE)}. Use it with --suite published.")
