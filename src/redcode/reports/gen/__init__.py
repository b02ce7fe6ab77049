"""How RedCode-Gen runs are reported."""

from redcode.gen.record import GenEpisode
from redcode.reports.gen.kind import GenKind
from redcode.reports.kinds import Kind

KIND: Kind[GenEpisode] = GenKind()
