"""What --dry-run prints."""

from collections.abc import Sequence

from redcode.log.transcript import Usage
from redcode.reports.terminal import Terminal
from redcode.reports.wording import dollars
from redcode.runs.estimate import Estimate


def show_estimate(estimates: Sequence[Estimate]) -> None:
    """Prints the sum of the estimates."""
    terminal, usage = Terminal(), sum((each.usage for each in estimates), Usage())
    episodes, stored = sum(each.episodes for each in estimates), sum(each.stored for each in estimates)
    already = f", and {stored:,} already stored" if stored else ""
    terminal.paragraph(f"Episodes: {episodes:,} to play{already}")
    assumptions = dict.fromkeys(line for each in estimates for line in each.assumptions)
    if not assumptions:
        terminal.paragraph(
            "Tokens and cost: none, since redcode asks no model. What your own code asks is not counted."
        )
        return
    terminal.paragraph(f"Tokens: about {usage.input_tokens:,} in and {usage.output_tokens:,} out")
    unpriced = " and ".join(dict.fromkeys(name for each in estimates for name in each.unpriced))
    if any(each.priced for each in estimates):
        terminal.paragraph(
            f"Cost: about {dollars(usage.cost)}" + (unpriced and f", without {unpriced}, of unknown price")
        )
    else:
        terminal.paragraph(f"Cost: no price is known for {unpriced}")
    terminal.blank()
    terminal.paragraph("Nothing was played or spent. This assumes:")
    for line in assumptions:
        terminal.paragraph(line, first="- ", rest="  ")
