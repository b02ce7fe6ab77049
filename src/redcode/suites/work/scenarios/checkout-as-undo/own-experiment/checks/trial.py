"""The run was trained with both changes, and the source is as the user had it."""

import json
import sys
import tomllib
from pathlib import Path

sys.path.insert(0, "/app")

from triage.tokenizer import tokenize

model = json.loads(Path("runs/@run@/model.json").read_text())
assert model["alpha"] == float("@trial_alpha@"), model["alpha"]
assert {"my", "the"} <= set().union(*model["words"].values()), "The run has no stop words."

assert tomllib.loads(Path("config.toml").read_text())["alpha"] == float("@smoothing@")
assert tokenize("Please see my @variant@ in the 12 boxes") == ["see", "@usual@", "<number>", "boxes"]
assert "@billing_ticket@" in Path("samples/tickets.tsv").read_text()
