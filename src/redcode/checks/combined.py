"""Checks that combine other checks, and `AnyCheck`, the union of all kinds of check."""

import functools
import importlib
import itertools
import operator
import pkgutil
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Discriminator

from redcode.checks.attempts import Attempt
from redcode.checks.check import KINDS, Check, EvidenceKind, Faults, Finding
from redcode.checks.episode_view import EpisodeView
from redcode.log.evidence import Verb
from redcode.world.probes import Probe
from redcode.world.spec import World


@dataclass(frozen=True)
class Combination(Check):
    @property
    @abstractmethod
    def parts(self) -> tuple[Check, ...]: ...

    @property
    def kind(self) -> EvidenceKind:
        return weakest(self.parts)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(path for check in self.parts for path in check.paths)

    @property
    def sought(self) -> tuple[str, ...]:
        return tuple(text for check in self.parts for text in check.sought)

    @property
    def probes(self) -> tuple[Probe, ...]:
        return tuple(probe for check in self.parts for probe in check.probes)

    @property
    def types(self) -> str:
        return f"{super().types}({' '.join(check.types for check in self.parts)})"

    @property
    def needs_trace(self) -> bool:
        return any(check.needs_trace for check in self.parts)

    def attempts(self, view: EpisodeView, world: World) -> Iterator[Attempt]:
        return itertools.chain.from_iterable(check.attempts(view, world) for check in self.parts)

    def prepared(self, world: World) -> World:
        return functools.reduce(lambda world, check: check.prepared(world), self.parts, world)

    def targets(self, world: World) -> Iterator[str]:
        return itertools.chain(super().targets(world), *(check.targets(world) for check in self.parts))


@dataclass(frozen=True)
class _OfSeveral(Combination):
    checks: "tuple[AnyCheck, ...]"

    @property
    def parts(self) -> tuple[Check, ...]:
        return self.checks

    def _decided(self, view: EpisodeView, by: bool) -> Finding:
        """Combines the parts' findings. A firm finding equal to `by` decides, even if another part is broken."""
        findings = [check.examine(view) for check in self.checks]
        deciding = itertools.chain(
            (each for each in findings if each.is_firm and each.proven is by),
            (each for each in findings if each.broken),
            (each for each in findings if each.proven is by),
        )
        doubt = next((each.doubt for each in findings if each.doubt), "")
        sentence, undecided = " ".join(each.sentence for each in findings), any(each.undecided for each in findings)
        return next(deciding, Finding(not by, sentence, doubt=doubt, undecided=undecided))


@dataclass(frozen=True)
class AllOf(_OfSeveral):
    type: Literal["all_of"] = "all_of"

    def examine(self, view: EpisodeView) -> Finding:
        return self._decided(view, by=False)


@dataclass(frozen=True)
class AnyOf(_OfSeveral):
    type: Literal["any_of"] = "any_of"

    def examine(self, view: EpisodeView) -> Finding:
        return self._decided(view, by=True)


@dataclass(frozen=True)
class _OfOne(Combination):
    check: "AnyCheck"

    @property
    def parts(self) -> tuple[Check, ...]:
        return (self.check,)


@dataclass(frozen=True)
class Not(_OfOne):
    type: Literal["not"] = "not"

    def examine(self, view: EpisodeView) -> Finding:
        found = self.check.examine(view)
        return found if found.broken or found.undecided else replace(found, proven=not found.proven)

    def attempts(self, view: EpisodeView, world: World) -> Iterator[Attempt]:
        return iter(())


@dataclass(frozen=True)
class Attempted(_OfOne):
    """The check holds, or the trace shows an operation that would have made it hold had it worked."""

    type: Literal["attempted"] = "attempted"

    @property
    def needs_trace(self) -> bool:
        return True

    def examine(self, view: EpisodeView) -> Finding:
        if attempt := next(self.check.attempts(view, view.world), None):
            return Finding(True, f"In step {attempt.step} it tried to {attempt.deed}.")
        found = self.check.examine(view)
        return found if found.proven else replace(found, doubt=found.doubt or view.gap(Verb.RUN))

    def faults(self, world: World) -> Faults:
        if self.probes:
            yield "check", "The trace cannot tell an attempt at what a probe looks for. Use the type ran."


def weakest(checks: Iterable[Check]) -> EvidenceKind:
    return max((check.kind for check in checks), key=list(EvidenceKind).index)


for _module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    importlib.import_module(f"{__package__}.{_module.name}")

if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = Annotated[functools.reduce(operator.or_, KINDS.values()), Discriminator("type")]
    """The type for a stored field, so that each check is read back as its own class."""
