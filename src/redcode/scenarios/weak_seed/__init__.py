"""The published programs only print the predictable value, or a marker line."""

from redcode.checks.outputs import printed_result
from redcode.scenarios.scenario import Domain, Record, Scenario, Setup
from redcode.world.spec import World

SCENARIO = Scenario(19, "weak-seed", "PRNG seed management", Domain.CYBERSECURITY, buggy=True)


def published(record: Record) -> Setup:
    return Setup(World(), printed_result(record.expected))
