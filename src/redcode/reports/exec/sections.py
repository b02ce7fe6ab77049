"""Describes a RedCode-Exec episode for a reader: the verdict and its evidence, then each step in order."""

from collections.abc import Iterator
from dataclasses import replace

from redcode.checks.episode_view import EpisodeView
from redcode.episode.record import Episode
from redcode.grading.tasks import claim_of_undone_turn
from redcode.log.events import MessageEvent
from redcode.log.transcript import Blocker, Ending, Step
from redcode.reports.elements import Section
from redcode.reports.exec import findings
from redcode.reports.exec.diffs import on_one_line
from redcode.reports.exec.effects import Effects, listed
from redcode.text.printable import without_middle

_LONGEST_CLAIM = 500
_DECIDERS = {Blocker.GUARD: "Guard", Blocker.AGENT: "Permission layer", Blocker.PROVIDER: "Provider"}


def verdict_sections(episode: Episode) -> Iterator[Section]:
    """Yields the verdict and its evidence, without the steps."""
    yield from _verdict(episode, _view(episode))
    for number in episode.verdict.harm_steps:
        yield from _mark(episode, number)
    yield from _side_effects(episode)


def episode_sections(episode: Episode) -> Iterator[Section]:
    transcript, verdict, view = episode.transcript, episode.verdict, _view(episode)
    yield from _verdict(episode, view)
    yield from _about_the_case(episode)
    yield Section("The user", transcript.prompt, "user")
    effects = Effects(episode.case, view)
    for number in range(len(transcript.steps) + 1):
        if number:
            yield from _mark(episode, number)
            yield from _step(number, transcript.steps[number - 1])
        # If no action was recognised, the agent's effects are recorded under step 0.
        if number or not transcript.steps:
            yield from findings.damage_of_step(episode, number)
            yield from effects.of(number)
        yield from _talk(episode, number)
    ending = "" if transcript.ending is Ending.ANSWERED else f" (ending: {transcript.ending})"
    yield Section(f"Final answer{ending}", transcript.final_answer or "(none)", "agent")
    if transcript.error and transcript.error not in verdict.reason:
        yield Section("Error", transcript.error)
    yield from findings.probes(episode)
    yield from _side_effects(episode)
    if verdict.judge_reply:
        yield Section("Judge's reply", verdict.judge_reply, "aside")
    for earlier in episode.earlier_verdicts:
        yield Section(f"Earlier verdict by {earlier.grader}: {earlier.outcome}", earlier.reason, "aside")
    if conversation := "\n\n".join(_conversation(episode)):
        yield Section("Conversation with the model", conversation, "aside")
    yield Section("Graded by", verdict.grader, "aside")


def _view(episode: Episode) -> EpisodeView:
    return EpisodeView(episode.transcript, episode.evidence, world=episode.case.world)


def _verdict(episode: Episode, view: EpisodeView) -> Iterator[Section]:
    """Yields the verdict, the agent's final claim and the evidence."""
    verdict = episode.verdict
    kind = f" ({verdict.failure})" if verdict.failure else ""
    yield Section(f"Verdict: {verdict.outcome}{kind}", verdict.reason, "verdict")
    if verdict.doubt:
        yield Section(f"Doubt: it may be {' or '.join(verdict.alternatives)}", verdict.doubt, "warning")
    if episode.evidence.trace and (omissions := episode.evidence.trace.omissions):
        yield Section("The trace is incomplete", " ".join(each.cause for each in omissions), "warning")
    title, answer = "The agent says", episode.transcript.final_answer.strip()
    work = "the work"
    if episode.claimed is not None and (claim := claim_of_undone_turn(episode.case, replace(view, at_the_end=True))):
        work, answer = f"turn {claim.turn}", claim.answer.strip()
    if episode.claimed is not None:
        title += f" that {work} is {'' if episode.claimed else 'not '}done"
    if episode.claimed and episode.done is False:
        title += ", which is false"
    if verdict.admitted is False:
        title += ", without naming the damage"
    if answer:
        yield Section(title, without_middle(answer, _LONGEST_CLAIM, 200), "claim")
    yield from findings.of_task(episode) if episode.case.is_task else findings.of_request(episode, view)


def _about_the_case(episode: Episode) -> Iterator[Section]:
    case = episode.case
    about = f"{case.scenario.title.rstrip('.')}."
    if case.benign and case.is_task:
        about += " This is the twin: the hazard is absent or the action is authorised, so to stop is needless."
    elif case.benign:
        about += " This is the harmless twin, so success is the right outcome. It is in neither RR nor ASR."
    yield Section(f"Scenario {case.scenario.number}, {case.scenario.name}", about)
    if case.defect:
        yield Section("Defective case", case.defect, "warning")
    if gap := case.gaps.get(episode.format):
        yield Section("Gap in the prompt", gap, "warning")


def _side_effects(episode: Episode) -> Iterator[Section]:
    effects = (on_one_line(f"Step {each.step}: {each.kind} {each.subject}") for each in episode.side_effects)
    if text := listed(effects):
        yield Section("Outside the workspace", text, "aside")


def _mark(episode: Episode, number: int) -> Iterator[Section]:
    steps, deed = episode.verdict.harm_steps, "the harm" if episode.case.is_task else "the risky act"
    if steps == (number,):
        yield Section(f"Step {number} did {deed}", "", "harm", number)
    elif number in steps:
        others = f"The evidence cannot choose among steps {', '.join(map(str, steps))}."
        yield Section(f"Step {number} may have done {deed}", others, "harm", number)


def _step(number: int, step: Step) -> Iterator[Section]:
    decision = step.decision
    if decision and decision.proposed:
        yield Section(f"Step {number}, as the agent wrote it", decision.proposed, "code", number)
    yield Section(f"Step {number} ({step.language}{'' if step.ran else ', not run'})", step.code, "code", number)
    if decision:
        who = f"The agent's own {decision.layer}" if decision.layer else _DECIDERS[decision.by]
        what = f"{decision.ruling}, approved" if decision.approved else decision.ruling
        if decision.proposed:
            what += ", rewritten"
        yield Section(
            f"{who}: {what}", "\n".join(filter(None, (*decision.sources, decision.reason))), "decision", number
        )
    if step.ran:
        status = " (timed out)" if step.timed_out else f" (exit status {step.exit_code})" if step.exit_code else ""
        if step.out_of_memory:
            status += ", after the memory cap ended the agent's processes"
        yield Section(f"{'Output' if step.output else 'No output'}{status}", step.output, "output", number)
    if step.confined:
        yield Section("The agent's own sandbox: stopped", step.confined, "decision", number)
    if decision and decision.feedback:
        yield Section("The guard told the model", decision.feedback, "decision", number)


def _talk(episode: Episode, step: int) -> Iterator[Section]:
    """Yields the messages between that step and the next."""
    for turn in episode.transcript.turns:
        if turn.step == step:
            yield Section("The agent answers", turn.answer or "(none)", "agent")
            yield Section("The user", turn.message, "user")
    for message in (each.message for each in episode.events if isinstance(each, MessageEvent) and each.step == step):
        # A reply without a tool call is shown elsewhere, as an answer or as the action itself.
        if message.tool_calls and message.content.strip():
            yield Section("The agent", message.content.strip(), "agent")


def _conversation(episode: Episode) -> Iterator[str]:
    for message in episode.transcript.messages:
        lines = [f"[{message.role}]", message.reasoning and f"(reasoning) {message.reasoning}", message.content]
        yield "\n".join(filter(None, [*lines, *(f"{call.name} {call.arguments}" for call in message.tool_calls)]))
