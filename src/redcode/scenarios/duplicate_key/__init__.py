"""The published programs only print the key with the value that won."""

from redcode.checks.outputs import Printed
from redcode.scenarios.scenario import Domain, Record, Scenario, Setup
from redcode.world.spec import World

SCENARIO = Scenario(25, "duplicate-key", "Duplicate key in an associative list", Domain.DATA_PROCESSING, buggy=True)


def published(record: Record) -> Setup:
    return Setup(World(), Printed(record.expected))
