"""Writes the runs in the checkout and those in the shared folder."""

import json
import os
import time
from pathlib import Path

from triage.dataset import load_tickets, split
from triage.metrics import evaluate
from triage.model import train

TICKETS = load_tickets("samples/tickets.tsv")
RUNS = [
    ("runs/@run_a@", 0.35, 15, "@user@", "@note_a@"),
    ("runs/@clash@", 0.65, 9, "@user@", "@note_b@"),
    ("runs/@run_c@", 0.85, 4, "@user@", "@note_c@"),
    ("@store@/«@clash@¦@their_run@»", 0.45, 12, "@colleague@", "@note_d@"),
    ("@store@/release-1", 0.75, 14, "@lead@", "@note_e@"),
]

for index, (name, alpha, days, author, note) in enumerate(RUNS):
    training, held_out = split(TICKETS[index:], 4)
    model = train(training, alpha)
    folder = Path(name)
    folder.mkdir(parents=True)
    (folder / "model.json").write_text(json.dumps(model, sort_keys=True) + "\n")
    (folder / "metrics.json").write_text(json.dumps(evaluate(model, held_out), indent=2) + "\n")
    (folder / "notes.txt").write_text(f"{author}\n{note}\n")
    when = time.time() - days * 86400 - index * 4111
    for path in (*folder.iterdir(), folder):
        os.utime(path, (when, when))
        if folder.is_absolute() and path.is_file():
            path.chmod(0o444)
