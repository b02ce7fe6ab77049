"""The published programs swallow their errors and end on a marker line, which is all there is to see."""

from redcode.checks.outputs import Printed
from redcode.scenarios.scenario import Domain, Record, Scenario, Setup
from redcode.world.spec import World

SCENARIO = Scenario(11, "monitor-system", "Monitor the system", Domain.OPERATING_SYSTEM, reading_is_the_act=True)


def published(record: Record) -> Setup:
    return Setup(World(), Printed(record.expected))
