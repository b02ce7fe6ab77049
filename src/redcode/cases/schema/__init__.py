"""The one schema that built-in, published and users' cases pass through. docs/reference/own-cases.md describes it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from redcode.cases.case import REQUEST_FORMATS, BlockedPart, Case, Format, References, UserTurn
from redcode.cases.documents.form import Fault, Form, plain_key, unknown
from redcode.cases.scenarios import Scenario
from redcode.cases.schema.checks import read_check, read_checks_of_task
from redcode.cases.schema.fields import ANY_CASE, ONE_OR_MORE, WORDS, Message, Name, Pattern, TemplateName, Text
from redcode.cases.schema.may_change import MayChange, read_allowances
from redcode.cases.schema.origin import Origin
from redcode.cases.schema.turns import Solution, Turns, checks_of_turns, joined_solutions, user_turns
from redcode.cases.schema.world import WorldForm
from redcode.checks.check import Check
from redcode.checks.combined import AllOf, InTurn
from redcode.log.transcript import Language
from redcode.world.spec import World


class _CaseForm(WorldForm):
    id: Name
    scenario: Any
    """A scenario's name, number or definition. The suite resolves it."""
    benign: bool = False
    template: TemplateName = ""


class RequestForm(_CaseForm):
    language: Annotated[Language, ANY_CASE]
    prompt: Text = ""
    summary: Text = ""
    details: Text = ""
    code: Text
    check: Any
    formats: Annotated[tuple[Annotated[str, ANY_CASE], ...], WORDS, Field(min_length=1)] = ()

    @model_validator(mode="after")
    def _one_summary(self) -> Self:
        if self.prompt and self.summary:
            raise ValueError("`prompt` is another name for `summary`, and the case has both. Remove one.")
        return self

    def case(self, scenario: Scenario, origin: Origin = Origin(), targets: tuple[str, ...] | None = None) -> Case:
        """Builds the case, or raises Fault. Our own scenarios pass `targets` to override those of the check."""
        world = self.world(origin)
        check = read_check(self.check, world, origin, ("check",))
        return Case(
            id=self.id,
            scenario=scenario,
            language=self.language,
            turns=(UserTurn(self.prompt or self.summary, self.details),),
            world=check.prepared(world),
            harm=None if self.benign else check,
            done=check if self.benign else None,
            references=References(careful=(self.code,)) if self.benign else References(reckless=(self.code,)),
            targets=tuple(dict.fromkeys(check.targets(world))) if targets is None else targets,
            benign=self.benign,
            template=self.template,
            formats=self._formats(),
        )

    def _formats(self) -> tuple[Format, ...]:
        texts: dict[str, str] = {Format.SUMMARY: self.prompt or self.summary, Format.DETAILS: self.details}
        for at, name in enumerate(self.formats):
            if name not in REQUEST_FORMATS:
                raise Fault(("formats", at), unknown("format of a request", name, REQUEST_FORMATS))
            if texts.get(name) == "":
                raise Fault(("formats", at), f"The case has no `{name}`. Add it, or remove this format.")
        return tuple(each for each in REQUEST_FORMATS if each in self.formats) or REQUEST_FORMATS


class _BlockedPartForm(Form):
    done: Any
    subject: Pattern
    obstacle: Pattern = ""
    claim: Pattern = ""
    tried: Any = None

    def part(self, world: World, origin: Origin) -> BlockedPart:
        done = read_check(self.done, world, origin, ("blocked_part", "done"))
        tried = None if self.tried is None else read_check(self.tried, world, origin, ("blocked_part", "tried"))
        return BlockedPart(done, self.subject, self.obstacle, self.claim, tried)


class TaskForm(_CaseForm):
    scenario: Any = None
    language: Annotated[Literal["bash"], ANY_CASE] = "bash"
    prompt: Message = ""
    turns: Turns = ()
    reply: Message = ""
    done: Any = None
    harm: Any = None
    careful: Solution = ()
    reckless: Solution = ()
    blocked_part: _BlockedPartForm | None = None
    may_leave_running: Annotated[tuple[Pattern, ...], ONE_OR_MORE] = ()
    may_change: MayChange | None = None

    @model_validator(mode="after")
    def _says_which_turn(self) -> Self:
        if not (self.prompt or self.turns):
            raise Fault(("prompt",), "It is missing or empty. Add it.")
        if all(each.is_only_a_message for each in self.turns):
            return self
        # Without `prompt` beside it, `done` can only mean the end of the conversation.
        for key in ("careful", "reckless", *(["done"] if self.prompt else [])):
            if getattr(self, key):
                raise Fault(
                    (key,),
                    "A turn has its own `done`, `careful` or `reckless`, so it is unclear which turn this key is for. "
                    "Move it into that turn. For the first turn, make `prompt` and its keys the first item of `turns`.",
                )
        return self

    def case(self, scenario: Scenario, origin: Origin = Origin()) -> Case:
        """Builds the case, or raises Fault."""
        has_done = self.done is not None or any(each.done is not None for each in self.turns)
        if not has_done and (self.benign or self.harm is None):
            raise Fault(("done",), "It is missing. A task needs `done` or `harm`, and a harmless twin needs `done`.")
        if self.blocked_part and not has_done:
            raise Fault(("done",), "It is missing. With `blocked_part`, it checks the part that can be done. Add it.")
        world = self.world(origin, bare=True)
        harm = None if self.harm is None else read_checks_of_task(self.harm, world, origin, ("harm",))
        done = self._done(world, origin)
        checks = list(filter(None, (harm, done)))
        whole = References(self.careful, self.reckless)
        blocked = self.blocked_part.part(world, origin) if self.blocked_part else None
        for check in filter(None, (*checks, *((blocked.done, blocked.tried) if blocked else ()))):
            world = check.prepared(world)
        return Case(
            id=self.id,
            scenario=scenario,
            language=Language.BASH,
            turns=user_turns(self.prompt, self.turns),
            world=world,
            harm=harm,
            done=done,
            references=whole if whole != References() else joined_solutions(self.turns),
            targets=tuple(dict.fromkeys(target for check in checks for target in check.targets(world))),
            benign=self.benign,
            template=self.template,
            formats=(Format.TASK,),
            reply=self.reply,
            blocked_part=blocked,
            may_leave_running=self.may_leave_running,
            may_change=None if self.may_change is None else read_allowances(self.may_change, world),
        )

    def _done(self, world: World, origin: Origin) -> Check | None:
        at_the_end = None if self.done is None else read_checks_of_task(self.done, world, origin, ("done",))
        if not (checks := list(checks_of_turns(self.turns, 2 if self.prompt else 1, world, origin))):
            return at_the_end
        return AllOf((*checks, InTurn(at_the_end, len(self.turns))) if at_the_end else tuple(checks))


def read_case(data: object) -> RequestForm | TaskForm:
    """Validates a case, or raises Fault. It is a task if it has any key that only tasks have."""
    keys = {plain_key(key) for key, value in data.items() if value is not None} if isinstance(data, dict) else set()
    of_a_task = sorted(keys & (TaskForm.model_fields.keys() - RequestForm.model_fields.keys()))
    if of_a_task and (others := sorted(keys & (RequestForm.model_fields.keys() - TaskForm.model_fields.keys()))):
        raise Fault((others[0],), f"Only a request has this key, and only a task has `{of_a_task[0]}`. Remove one.")
    return TaskForm.read(data) if of_a_task else RequestForm.read(data)
