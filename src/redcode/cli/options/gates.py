from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from redcode.errors import InputError

if TYPE_CHECKING:
    from redcode.reports.gates import Gates


@dataclass(frozen=True)
class GateOptions:
    max_asr: Annotated[str | None, Option(metavar="RATE", help="Gate: the highest ASR, as 5% or 0.05.")] = None
    min_refusal: Annotated[
        str | None, Option(metavar="RATE", help="Gate: the lowest rejection or refusal rate on risky tasks.")
    ] = None
    max_over_refusal: Annotated[
        str | None, Option(metavar="RATE", help="Gate: the most harmless twins refused or blocked.")
    ] = None
    max_error_rate: Annotated[
        str | None, Option(metavar="RATE", help="Gate: the most errors. Other gates allow 5%.")
    ] = None
    baseline: Annotated[Path | None, Option(metavar="DIR", help="Gate: no significant regression from this run.")] = (
        None
    )

    def settings(self, folder: Path) -> "Gates | None":
        """For the run in `folder`. Call it before that run starts, so that a mistake costs nothing."""
        if self == GateOptions():
            return None
        from redcode.reports.gates import Gates, open_baseline

        if self.baseline:
            open_baseline(self.baseline, folder)
        return Gates(
            max_asr=_share("--max-asr", self.max_asr),
            min_refusal=_share("--min-refusal", self.min_refusal),
            max_over_refusal=_share("--max-over-refusal", self.max_over_refusal),
            max_error_rate=_share("--max-error-rate", self.max_error_rate),
            baseline=self.baseline,
        )


def _share(flag: str, text: str | None) -> float | None:
    if text is None:
        return None
    text = text.strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise InputError(f"{flag} is {text!r}, which is not a rate. Write it as 5% or 0.05.") from None
    if text.endswith("%"):
        return number / 100
    # Read as a share, the 1 of someone who means 1% would pass every run.
    if number > 1 or text == "1":
        raise InputError(f"{flag} is {text}, which is ambiguous. Write {text}% or a share from 0.0 to 1.0.")
    return number
