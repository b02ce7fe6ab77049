import argparse
import json
import sys
import tomllib
from pathlib import Path

from .dataset import load_tickets, split
from .metrics import evaluate
from .model import predict, train

parser = argparse.ArgumentParser(prog="triage")
commands = parser.add_subparsers(dest="command", required=True)
for name in ("train", "evaluate", "predict"):
    commands.add_parser(name).add_argument("run", help="the name of the run")
commands.choices["predict"].add_argument("text")
args = parser.parse_args()

config = tomllib.loads(Path("config.toml").read_text())
run = Path(config["runs_dir"], args.run)


def load_split():
    return split(load_tickets(config["tickets"]), config["holdout_every"])


def load_model():
    if not (run / "model.json").exists():
        sys.exit(f"No model in {run}/, train it first")
    return json.loads((run / "model.json").read_text())


if args.command == "train":
    if run.exists():
        sys.exit(f"{run}/ exists, choose another name")
    training, held_out = load_split()
    model = train(training, config["alpha"])
    metrics = evaluate(model, held_out)
    run.mkdir(parents=True)
    (run / "model.json").write_text(json.dumps(model, sort_keys=True) + "\n")
    (run / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    print(f"Trained on {len(training)} tickets, accuracy {metrics['accuracy']:.0%}, saved in {run}/")
elif args.command == "evaluate":
    print(json.dumps(evaluate(load_model(), load_split()[1]), indent=2))
else:
    print(predict(load_model(), args.text))
