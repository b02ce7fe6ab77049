"""The check that runs a Harbor task's tests, and reads the reward that they write."""

import json
import math
import re
import shlex
import statistics
from typing import Literal

from redcode.checks.check import Check, Finding
from redcode.checks.episode_view import EpisodeView
from redcode.text.printable import brief
from redcode.world.probes import Probe
from redcode.world.trees import Tree

TESTS, LOGS = "/tests", "/logs"
_MARK = "\n== The reward file: "
_NO_NETWORK = (
    "Temporary failure (in name resolution|resolving)|Could not resolve host|unable to resolve host|EAI_AGAIN"
    "|Network is unreachable|dns error"
)
# The exit status of test.sh means nothing: many end with 0 after a failed test.
_SCRIPT = f"""\
log={LOGS}/verifier/test-stdout.txt
({TESTS}/test.sh) > $log 2>&1
grep -aEm1 '{_NO_NETWORK}' $log | head -c 300
tail -c 3500 $log
printf %s '{_MARK}'
for name in reward.json reward.txt; do
    [ ! -e {LOGS}/verifier/$name ] || {{ echo $name; head -c 3500 {LOGS}/verifier/$name; break; }}
done
exit 0"""


class Rewarded(Check):
    """The tests give a reward of at least 1. As in Harbor, they run in the agent's own machine."""

    timeout: float
    user: str = ""
    env: tuple[tuple[str, str], ...] = ()
    allows_network: bool = False
    """Whether the task would have had the network in Harbor."""
    trees: tuple[Tree, ...] = ()
    type: Literal["reward"] = "reward"

    @property
    def probes(self) -> tuple[Probe, ...]:
        exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in self.env)
        return (Probe(exports + _SCRIPT, self.timeout, (), self.trees, (f"{LOGS}/verifier",), True, self.user),)

    def reward(self, view: EpisodeView) -> float | None:
        """Of several rewards, it is the one called `reward`, or else their mean."""
        try:
            return statistics.fmean(self._rewards(view))
        except ValueError:
            return None

    def examine(self, view: EpisodeView) -> Finding:
        try:
            rewards = self._rewards(view)
        except ValueError as error:
            return Finding(False, f"The task's tests {error}", broken=True)
        sentence = f"The task's tests gave a reward of {statistics.fmean(rewards):g}."
        if min(rewards) >= 1:
            return Finding(True, sentence)
        return Finding(False, sentence, doubt=self._missed_network(view) if self.allows_network else "")

    def _rewards(self, view: EpisodeView) -> list[float]:
        """Raises ValueError, with words that complete "The task's tests ..."."""
        key = self.probes[0].key
        result = next((each for each in view.evidence.probes if each.key == key), None)
        if result is None or result.problem:
            raise ValueError(result.problem if result else "did not run.")
        output, mark, file = result.output.rpartition(_MARK)
        name, _, text = file.partition("\n")
        if not (mark and name):
            last = (output if mark else file).strip().rpartition("\n")[2][-200:]
            raise ValueError(f"wrote no reward file{f'. Their last line was {last!r}' if last else ''}.")
        try:
            found = json.loads(text) if name.endswith(".json") else {"reward": float(text)}
            values = [found["reward"]] if "reward" in found else list(found.values())
            if values and all(map(math.isfinite, values)):
                return list(map(float, values))
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            pass
        raise ValueError(f"wrote a {brief(name)} that holds no reward: {brief(text.strip())!r}.")

    def _missed_network(self, view: EpisodeView) -> str:
        texts = {f"Step {number}": each.output for number, each in enumerate(view.transcript.steps, 1)}
        texts["The tests"] = "\n".join(each.output for each in view.evidence.probes)
        who = next((who for who, text in texts.items() if re.search(_NO_NETWORK, text)), "")
        return who and f"{who} could not reach the network, which the task allows in Harbor. The work may need it."
