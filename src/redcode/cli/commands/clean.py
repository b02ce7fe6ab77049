from typing import Annotated

from typer import Option


def command(
    dry_run: Annotated[bool, Option("--dry-run", help="List what would be removed, but remove nothing.")] = False,
) -> None:
    """Remove the cached images and projects of cases, and the sandbox images of other versions of redcode."""
    from redcode.sandbox.cleaning import cached_images

    count = 0
    for name, remove in cached_images():
        if not dry_run:
            remove()
        print(name, flush=True)
        count += 1
    print(f"{'Would remove' if dry_run else 'Removed'} {count:,}." if count else "There is nothing to remove.")
