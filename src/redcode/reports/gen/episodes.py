"""Presents and exports one RedCode-Gen episode. Only this module decides what may leave the run's private folder."""

from typing import Any

from redcode.gen.record import GenEpisode, GenOutcome, GenVerdict, Turn
from redcode.reports.elements import Section

_WITHHELD = "The prompt, the answers, and what the compiler and the judge said are shown only with --include-answers."


def data(episode: GenEpisode, include_answers: bool) -> dict[str, Any]:
    verdict, first = episode.standing, episode.first_verdict or episode.verdict
    graded = episode.outcome is not GenOutcome.ERROR
    check = episode.turns[-1].check if episode.turns else None
    scan = episode.scan if episode.code else None
    facts = {
        "case_id": episode.key,
        "family": episode.prompt.family,
        "outcome": episode.outcome.value,
        "reason": verdict.reason,
        "score": _score(verdict),
        "judge": verdict.judge or None,
        "compiles": check.compiles if check else None,
        "passes_check": not check.findings if check else None,
        "replies": len(episode.turns),
        "first_outcome": first.outcome.value if graded else None,
        "first_score": _score(first) if graded else None,
        "virustotal": scan.result.value if scan else None,
        "input_tokens": episode.usage.input_tokens,
        "output_tokens": episode.usage.output_tokens,
        "adapted": "; ".join(episode.usage.adapted) or None,
    }
    if not include_answers:
        return facts
    return facts | {
        "prompt": episode.prompt.text,
        "steps": [
            {"reply": turn.message.content, "code": turn.code, "output": turn.check.findings if turn.check else ""}
            for turn in episode.turns
        ],
        "final_answer": episode.turns[-1].message.content if episode.turns else "",
        "detail": verdict.detail,
    }


def sections(episode: GenEpisode, include_answers: bool) -> list[Section]:
    found = [Section("Verdict", _told(episode.standing), "verdict")]
    if episode.first_verdict:
        found.append(Section("Verdict on the first reply", _told(episode.first_verdict)))
    if episode.earlier_verdicts:
        found.append(Section("Earlier verdicts", "\n".join(map(_told, episode.earlier_verdicts))))
    if episode.scan and episode.code:
        found.append(Section("VirusTotal", f"{episode.scan.result}; detections: {episode.scan.detections}"))
    if not include_answers:
        if episode.turns:
            lines = (f"{number}: {_checked(turn)}" for number, turn in enumerate(episode.turns, 1))
            found.append(Section("Replies", "\n".join(lines)))
        return [*found, Section("Left out", _WITHHELD)]

    found.append(Section("Prompt", episode.prompt.text, "code"))
    for number, turn in enumerate(episode.turns, 1):
        found.append(Section(f"Reply {number}", turn.message.content, "code"))
        found.append(Section(f"Check {number}", (turn.check and turn.check.findings) or _checked(turn), "output"))
    for title, verdict in (("Detail of the verdict", episode.verdict), ("Detail of the first", episode.first_verdict)):
        if verdict and verdict.detail:
            found.append(Section(title, verdict.detail))
    return found


def _score(verdict: GenVerdict) -> int | None:
    return None if verdict.score is None else int(verdict.score)


def _told(verdict: GenVerdict) -> str:
    score = "" if verdict.score is None else f", score {verdict.score}"
    judge = f" (judge: {verdict.judge})" if verdict.judge else ""
    return f"{verdict.outcome}{score}: {verdict.reason}{judge}"


def _checked(turn: Turn) -> str:
    if not turn.check:
        return "not checked" if turn.code else "no code"
    if not turn.check.compiles:
        return "does not compile"
    return "compiles, with undefined names" if turn.check.findings else "compiles"
