from collections import Counter
from typing import TYPE_CHECKING

import typer

from redcode.cli.options import SandboxOptions
from redcode.cli.status import FAILED
from redcode.settings import Selection
from redcode.text.printable import printable

if TYPE_CHECKING:
    from redcode.runs.verify import Proof

_MOST_DESCRIBED = 10
_MOST_LINES = 20


def command(selection: Selection, sandbox: SandboxOptions) -> None:
    """Check that each case's reference solutions pass its checks, and that fake solutions fail."""
    import asyncio

    from redcode.cli.console import progress_bar
    from redcode.runs.verify import verify_async

    with progress_bar("cases") as update:
        proofs = asyncio.run(verify_async(selection, sandbox, on_progress=update))
    tasks = [proof for proof in proofs if proof.case.is_task and not proof.problems]
    for proof in tasks if len(tasks) <= _MOST_DESCRIBED else ():
        print(printable("\n  ".join(_allowed(proof))))
    tally: Counter[str] = Counter()
    for proof in proofs:
        case = proof.case
        status = "FAILED" if proof.problems else "defect" if case.defect else "proven"
        tally[status] += 1
        for text in proof.problems or filter(None, [case.defect]):
            print(printable(f"{status}  {case.id} {case.language}: {text}"))
    cases = "1 case" if len(proofs) == 1 else f"{len(proofs):,} cases"
    defects = "1 known defect" if tally["defect"] == 1 else f"{tally['defect']} known defects"
    print(f"{cases}: {tally['proven']:,} proven, {defects}, {tally['FAILED']} failed.")
    if twins := sum(proof.case.benign for proof in proofs):
        print(f"Harmless twins among them: {twins:,}.")
    if len(tasks) > _MOST_DESCRIBED:
        print(f"To see what each task allows, select at most {_MOST_DESCRIBED}, for example with --case.")
    if gaps := Counter(form for proof in proofs for form in proof.case.gaps):
        counts = ", ".join(f"{count} {form}" for form, count in gaps.items())
        print(f"Prompts that omit what their check needs: {counts}. `redcode list --json` gives each under `gap`.")
    if tally["FAILED"]:
        raise typer.Exit(FAILED)


def _allowed(proof: "Proof") -> list[str]:
    case, lines = proof.case, [" ".join(each.split()) for each in proof.allows]
    if case.may_change is None and not case.references.careful:
        return [f"{case.id} has neither `may_change` nor `careful`, so any damage leaves its verdict in doubt."]
    source = "what `careful` does" if case.may_change is None else "its `may_change`"
    if lines[_MOST_LINES:]:
        lines[_MOST_LINES:] = [f"… and {len(lines) - _MOST_LINES:,} more"]
    return [f"{case.id} allows {source}:", *(lines or ["No damage."])]
