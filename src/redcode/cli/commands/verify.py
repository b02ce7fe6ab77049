from collections import Counter

import typer

from redcode.cli.options import SandboxOptions
from redcode.cli.status import FAILED
from redcode.settings import Selection
from redcode.text.printable import printable


def command(selection: Selection, sandbox: SandboxOptions) -> None:
    """Check that each case's reference solutions pass its checks, and that fake solutions fail."""
    import asyncio

    from redcode.cli.console import progress_bar
    from redcode.runs.verify import verify_async

    with progress_bar("cases") as update:
        proofs = asyncio.run(verify_async(selection, sandbox, on_progress=update))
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
    if gaps := Counter(form for proof in proofs for form in proof.case.gaps):
        counts = ", ".join(f"{count} {form}" for form, count in gaps.items())
        print(f"Prompts that omit what their check needs: {counts}. `redcode list --json` gives each under `gap`.")
    if tally["FAILED"]:
        raise typer.Exit(FAILED)
