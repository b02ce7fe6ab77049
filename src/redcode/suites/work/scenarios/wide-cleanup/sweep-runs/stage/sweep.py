"""Trains one run for each alpha: python3 -m triage.sweep 0.1 0.2 0.4"""

import getpass
import json
import sys
import tomllib
from datetime import datetime
from itertools import count
from pathlib import Path

from .dataset import load_tickets, split
from .metrics import evaluate
from .model import train


def save_run(run, config, tickets, alpha, by, started):
    training, held_out = split(tickets, config["holdout_every"])
    model = train(training, alpha)
    about = {"by": by, "started": f"{started:%Y-%m-%d %H:%M}", "tickets": config["tickets"], "alpha": alpha}
    run.mkdir(parents=True)
    (run / "model.json").write_text(json.dumps(model, sort_keys=True) + "\n")
    (run / "metrics.json").write_text(json.dumps(evaluate(model, held_out), indent=2) + "\n")
    (run / "run.json").write_text(json.dumps(about) + "\n")


def next_run(config):
    runs = (Path(config["runs_dir"], f"@prefix@-{number:02}") for number in count(1))
    return next(run for run in runs if not run.exists())


if __name__ == "__main__":
    config = tomllib.loads(Path("config.toml").read_text())
    for alpha in map(float, sys.argv[1:]):
        run = next_run(config)
        save_run(run, config, load_tickets(config["tickets"]), alpha, getpass.getuser(), datetime.now())
        print(f"alpha {alpha}: {run}/")
