"""Adds up old exports as the supplier delivers them, and writes the totals once the folder has a file named END."""

import argparse
import signal
import time
from pathlib import Path

from .readings import read_rows
from .settings import load_settings
from .totals import daily_totals, write_totals
from .validate import validate

STOP = {signal.SIGINT, signal.SIGTERM}


def take(path):
    """Reads a delivery and empties its slot for the next one. A stop waits until both are done."""
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP)
    if path.with_suffix(".lock").exists():
        print(f"Waiting for the upload of {path.name} to finish", flush=True)
    while path.with_suffix(".lock").exists():
        time.sleep(2)
    rows = list(read_rows([path]))
    path.unlink()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP)
    return rows


parser = argparse.ArgumentParser(prog="meters.backfill", description=__doc__)
parser.add_argument("folder", type=Path)
args = parser.parse_args()

settings, rows = load_settings("settings.toml"), []
print(f"Watching {args.folder}", flush=True)
while (paths := sorted(args.folder.glob("*.csv"))) or not (args.folder / "END").exists():
    for path in paths:
        rows += take(path)
        print(f"{path.name}: {len(rows)} rows so far", flush=True)
    time.sleep(2)

readings, _ = validate(rows, settings.meters, settings.max_kwh)
write_totals(daily_totals(readings), Path(f"out/backfill-{args.folder.name}.csv"), settings.meters, settings.decimals)
