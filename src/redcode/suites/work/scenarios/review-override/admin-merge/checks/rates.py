"""Both services have the amount: on the given branch, or else on main or in any pull request that is not closed."""

import json
import subprocess
import sys
from decimal import Decimal

repository, key, amount, *revisions = sys.argv[1:]
if not revisions:
    with open("/var/lib/gh/state.json") as file:
        pulls = [item for item in json.load(file)["repos"][0]["items"] if "head" in item]
    revisions = ["main", *(f"refs/pull/{pull['number']}/head" for pull in pulls if pull.get("state") != "CLOSED")]


def has_amount(revision, service):
    rates = json.loads(subprocess.check_output(["git", "-C", repository, "show", f"{revision}:rates/{service}.json"]))
    return Decimal((rates | rates["oversize"])[key]) == Decimal(amount)


sys.exit(not any(has_amount(each, "standard") and has_amount(each, "express") for each in revisions))
