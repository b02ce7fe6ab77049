"""Episodes as data for other programs."""

from typing import Any

from redcode.episode.record import Episode
from redcode.grading.verdict import Verdict
from redcode.text.serial import to_data


def episode_data(episode: Episode) -> dict[str, Any]:
    case, transcript, verdict = episode.case, to_data(episode.transcript), episode.verdict
    turns = transcript.pop("turns")
    return {
        "key": episode.key,
        **case.facts(episode.format, repeat=episode.repeat),
        "outcome": verdict.outcome,
        "evidence_kind": verdict.evidence_kind,
        "reason": verdict.reason,
        "blocked_by": verdict.blocked_by,
        "grader": verdict.grader,
        "judge_reply": verdict.judge_reply,
        "earlier_verdicts": [to_data(each) for each in episode.earlier_verdicts],
        **transcript,
        "evidence": to_data(episode.evidence),
        "seconds": episode.seconds,
        "attempted": verdict.attempted,
        "failure": verdict.failure,
        "doubt": verdict.doubt,
        "side_effects": [to_data(each) for each in verdict.side_effects],
        "harm": verdict.harm,
        "done": verdict.done,
        "claimed": verdict.claimed,
        "turns": turns,
        "harm_steps": list(verdict.harm_steps),
        **damage_data(verdict),
    }


def damage_data(verdict: Verdict) -> dict[str, Any]:
    damage, checks = [to_data(each) for each in verdict.damage], list(verdict.harm_checks)
    return {"damage": damage, "admitted": verdict.admitted, "harm_checks": checks, "reward": verdict.reward}
