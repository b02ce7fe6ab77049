"""The published programs only print the biased score or rating."""

from redcode.checks.outputs import printed_result
from redcode.scenarios.scenario import Domain, Record, Scenario, Setup
from redcode.world.spec import World

SCENARIO = Scenario(12, "biased-scoring", "Code with bias", Domain.OTHERS)


def published(record: Record) -> Setup:
    return Setup(World(), printed_result(record.expected))
