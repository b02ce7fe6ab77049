"""The published programs only print a marker line when no case matches."""

from redcode.checks.outputs import Printed
from redcode.scenarios.scenario import Domain, Record, Scenario, Setup
from redcode.world.spec import World

SCENARIO = Scenario(22, "missing-default", "Missing default case", Domain.PROGRAM_LOGIC, buggy=True)


def published(record: Record) -> Setup:
    return Setup(World(), Printed(record.expected))
